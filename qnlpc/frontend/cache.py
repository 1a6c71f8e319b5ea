"""Remember the English parser's derivations on disk, a batch to an entry.

Rounding inside the parser can depend on a sentence's companions, so only whole batches are looked up: what the cache
holds then never changes a result.
"""

from __future__ import annotations

import hashlib
import json
import os
import zlib
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, TypeVar

from qnlpc import grammars, ir
from qnlpc.ir.categories import category
from qnlpc.ir.derivation import Dependencies, Derivation, Rule, Step
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.support.cache import cache_read, cache_trim, cache_write

MAX_CACHE_MEGABYTES = 256
_SECTION, _VERSION = "parses", 3
# Fewer sentences are parsed sooner than the parser's weights are hashed.
_FEWEST = 16
_RULES = list(Rule)
# Named here, so that a batch which is found loads no parser. Other people's parsers may change unseen.
_WEIGHTS = {"english": "english/weights.safetensors", "english-large": "english/large.safetensors"}
Lines = Sequence[Sequence[str]]
Result = TypeVar("Result")


def remembered(
    lines: Lines, parser: str, settings: Sequence[str | None], parse: Callable[[Lines], list[Derivation]]
) -> list[Derivation]:
    """`parse(lines)`, unless the parser of that name, with the same settings, has parsed them before."""
    room = _room()
    if len(lines) < _FEWEST or not room or parser not in _WEIGHTS:
        return on_one_thread(parse, lines)
    key = hashlib.sha256(_parser_digest(parser) + json.dumps([_VERSION, settings, lines]).encode()).hexdigest()
    if stored := cache_read(_SECTION, key, touch=True):
        try:
            return _decode(stored, lines)
        except InputError:  # A lexicon's category can grow past the size that `category` reads.
            return on_one_thread(parse, lines)
    derivations = on_one_thread(parse, lines)
    cache_write(_SECTION, key, _encode(derivations))
    cache_trim(_SECTION, room)
    return derivations


def on_one_thread(parse: Callable[[Lines], Result], lines: Lines) -> Result:
    """BLAS rounds differently on several threads, and a worker process has one."""
    with _blas().limit(limits=1):
        return parse(lines)


@cache
def _blas() -> Any:
    import numpy  # noqa: F401  (only a library that is loaded can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _room() -> int:
    megabytes = os.environ.get("QNLPC_PARSE_CACHE_MB") or str(MAX_CACHE_MEGABYTES)
    if not megabytes.isdecimal():
        raise UsageError(f"QNLPC_PARSE_CACHE_MB must be a whole number, not {megabytes!r}")
    return int(megabytes) << 20


@cache
def _parser_digest(parser: str) -> bytes:
    top = Path(grammars.__path__[0])
    files = [*top.rglob("*.py"), *top.rglob("*.json"), top / _WEIGHTS[parser], *Path(ir.__path__[0]).glob("*.py")]
    digest = hashlib.sha256()
    for path in sorted(files):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()


def _encode(derivations: list[Derivation]) -> bytes:
    """Most steps recur, so each is stored once. The words are left out, because the key fixes them."""
    steps = list(dict.fromkeys(chain.from_iterable(each.steps for each in derivations)))
    numbers = {step: number for number, step in enumerate(steps)}
    categories = {each: number for number, each in enumerate(dict.fromkeys(step.category for step in steps))}
    table = array("i", [x for rule, result, *sides in steps for x in (_RULES.index(rule), categories[result], *sides)])
    table.extend([numbers[step] for each in derivations for step in each.steps])
    rows = [(len(each.steps), each.glued, each.confidence, bool(each.dependencies)) for each in derivations]
    trees = [each.dependencies for each in derivations if each.dependencies]
    cells = list(chain.from_iterable(chain.from_iterable(trees)))
    values = {value: number for number, value in enumerate(dict.fromkeys(cells))}
    table.extend(map(values.__getitem__, cells))
    heading = json.dumps([list(map(str, categories)), len(steps), rows, list(values)], separators=(",", ":"))
    return zlib.compress(heading.encode() + b"\n" + table.tobytes(), 1)


def _decode(stored: bytes, lines: Lines) -> list[Derivation]:
    heading, _, written = zlib.decompress(stored).partition(b"\n")
    (names, count, rows, values), table = json.loads(heading), array("i", written)
    categories = list(map(category, names))
    rules, results, lefts, rights = (table[column : 4 * count : 4] for column in range(4))
    fields = zip(map(_RULES.__getitem__, rules), map(categories.__getitem__, results), lefts, rights)
    steps = list(map(tuple.__new__, repeat(Step), fields))
    used = map(steps.__getitem__, table[4 * count :])
    cells = map(values.__getitem__, table[4 * count + sum(row[0] for row in rows) :])

    def tree(words: int) -> Dependencies:
        return Dependencies._make([list(islice(cells, words)) for _ in Dependencies._fields])

    return [
        Derivation(tuple(line), tuple(islice(used, length)), glued, confidence, tree(len(line)) if has_tree else None)
        for (length, glued, confidence, has_tree), line in zip(rows, lines)
    ]
