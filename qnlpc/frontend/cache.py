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
from typing import Any

from qnlpc import grammars, ir
from qnlpc.ir.categories import category
from qnlpc.ir.derivation import Derivation, Rule, Step
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.support.cache import cache_read, cache_trim, cache_write

MAX_CACHE_MEGABYTES = 256
_SECTION, _VERSION = "parses", 2
# Fewer sentences are parsed sooner than the parser's weights are hashed.
_FEWEST = 16
_RULES = list(Rule)
Lines = Sequence[Sequence[str]]


def remembered(lines: Lines, lexicon_text: str | None, parse: Callable[[Lines], list[Derivation]]) -> list[Derivation]:
    """`parse(lines)`, unless the same parser, with the same lexicon, has parsed them before."""
    room = _room()
    if len(lines) < _FEWEST or not room:
        return _on_one_thread(parse, lines)
    key = hashlib.sha256(_parser_digest() + json.dumps([_VERSION, lexicon_text, lines]).encode()).hexdigest()
    if stored := cache_read(_SECTION, key, touch=True):
        try:
            return _decode(stored, lines)
        except InputError:  # A lexicon's category can grow past the size that `category` reads.
            return _on_one_thread(parse, lines)
    derivations = _on_one_thread(parse, lines)
    cache_write(_SECTION, key, _encode(derivations, lines))
    cache_trim(_SECTION, room)
    return derivations


def _on_one_thread(parse: Callable[[Lines], list[Derivation]], lines: Lines) -> list[Derivation]:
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
def _parser_digest() -> bytes:
    top = Path(grammars.__path__[0])
    files = [*top.rglob("*.py"), *top.rglob("*.safetensors"), *Path(ir.__path__[0]).glob("*.py")]
    digest = hashlib.sha256()
    for path in sorted(files):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()


def _encode(derivations: list[Derivation], lines: Lines) -> bytes:
    """Most steps recur, so each is stored once. Words are left out where the key already fixes them."""
    steps = list(dict.fromkeys(chain.from_iterable(each.steps for each in derivations)))
    numbers = {step: number for number, step in enumerate(steps)}
    categories = {each: number for number, each in enumerate(dict.fromkeys(step.category for step in steps))}
    table = array("i", [x for rule, result, *sides in steps for x in (_RULES.index(rule), categories[result], *sides)])
    table.extend([numbers[step] for each in derivations for step in each.steps])
    rows = [
        (len(each.steps), each.glued, each.words != tuple(line) and each.words)
        for each, line in zip(derivations, lines)
    ]
    heading = json.dumps([list(map(str, categories)), len(steps), rows], separators=(",", ":"))
    return zlib.compress(heading.encode() + b"\n" + table.tobytes(), 1)


def _decode(stored: bytes, lines: Lines) -> list[Derivation]:
    heading, _, written = zlib.decompress(stored).partition(b"\n")
    (names, count, rows), table = json.loads(heading), array("i", written)
    categories = list(map(category, names))
    rules, results, lefts, rights = (table[column : 4 * count : 4] for column in range(4))
    fields = zip(map(_RULES.__getitem__, rules), map(categories.__getitem__, results), lefts, rights)
    steps = list(map(tuple.__new__, repeat(Step), fields))
    used = map(steps.__getitem__, table[4 * count :])
    return [
        Derivation(tuple(words or line), tuple(islice(used, length)), glued)
        for (length, glued, words), line in zip(rows, lines)
    ]
