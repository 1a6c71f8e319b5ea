import os
from itertools import product

import pytest
from threadpoolctl import threadpool_limits

from qnlpc import Compiler
from qnlpc.frontend import cache as parse_cache
from qnlpc.grammars.english import EnglishParser
from qnlpc.ir.support.cache import cache_read, cache_trim, cache_write

TEXTS = [f"The {n} owls that can't sleep, sadly, hunt mice." for n in range(20)]
LINES = [tuple(text.split()) for text in TEXTS]


@pytest.fixture
def parsed(tmp_path, monkeypatch):
    """The size of each batch that reached the parser."""
    monkeypatch.setenv("QNLPC_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("QNLPC_PARSE_CACHE_MB", raising=False)
    sizes, parse = [], EnglishParser.parse
    monkeypatch.setattr(EnglishParser, "parse", lambda self, lines: sizes.append(len(lines)) or parse(self, lines))
    return sizes


def remembered(lines=LINES, lexicon=None):
    return parse_cache.remembered(lines, "english", [lexicon], EnglishParser().parse)


def test_the_compiler_parses_a_corpus_once(parsed):
    assert Compiler().parse(TEXTS) == Compiler().parse(TEXTS) and parsed == [20]


def test_other_words_lexicon_or_parser_are_a_miss(parsed, monkeypatch):
    assert remembered() == remembered()
    remembered([*LINES[1:], ("Owls", "doze")])
    remembered(lexicon="owls : N")
    monkeypatch.setattr(parse_cache, "_parser_digest", lambda name: b"newer")
    remembered()
    assert len(parsed) == 4


def test_the_parser_gets_one_blas_thread():
    seen = []
    with threadpool_limits(2):
        parse_cache.remembered([], "english", [], lambda lines: seen.extend(parse_cache._blas().info()))
    assert {library["num_threads"] for library in seen} <= {1}


def test_the_key_covers_code_and_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(parse_cache.grammars, "__path__", [str(tmp_path)])
    (tmp_path / "english").mkdir()
    digests = set()
    for name, content in product(["english/weights.safetensors", "a.py", "calibration.json"], "12"):
        (tmp_path / name).write_text(content)
        digests.add(parse_cache._parser_digest.__wrapped__("english"))
    assert len(digests) == 6


def test_confidences_and_trees_are_remembered(parsed):
    fresh, stored = ([(each.confidence, each.dependencies) for each in remembered()] for _ in range(2))
    assert fresh == stored and len(parsed) == 1 and None not in fresh[0]


def test_each_root_has_its_own_entry(parsed):
    roots = [Compiler(root=root).parse(TEXTS)[0].parse.derivation.root for root in ("NP", "PP")]
    assert list(map(str, roots)) == ["NP", "PP"] and len(parsed) == 2


def test_a_damaged_entry_is_parsed_again_and_mended(parsed, tmp_path):
    first = remembered()
    [entry] = (tmp_path / "parses").iterdir()
    entry.write_bytes(entry.read_bytes()[:-3])
    assert remembered() == remembered() == first and len(parsed) == 2


def test_the_cache_can_be_switched_off(parsed, tmp_path, monkeypatch):
    monkeypatch.setenv("QNLPC_PARSE_CACHE_MB", "0")
    assert remembered() and not list(tmp_path.iterdir())


def test_trimming_drops_what_was_used_longest_ago(parsed, tmp_path):
    for age, letter in enumerate("abc"):
        cache_write("s", letter * 64, bytes(100_000))
        os.utime(tmp_path / "s" / (letter * 64), (age, age))
    (tmp_path / "s/not-ours").write_bytes(bytes(300_000))
    assert cache_read("s", "a" * 64, touch=True)
    cache_trim("s", 250_000)
    assert sorted(path.name[0] for path in (tmp_path / "s").iterdir()) == ["a", "c", "n"]
