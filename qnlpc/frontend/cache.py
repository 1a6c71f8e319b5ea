"""Remember the English parser's derivations on disk, a batch to an entry.

Rounding inside the parser can depend on a sentence's companions, so only whole batches are looked up: what the cache
holds then never changes a result.
"""

from __future__ import annotations

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from qnlpc import grammars, ir
from qnlpc.ir.categories import category
from qnlpc.ir.derivation import Derivation, Rule, Step
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.support.cache import cache_read, cache_trim, cache_write

MAX_CACHE_MEGABYTES = 256
_SECTION, _VERSION = "parses", 1
# Fewer sentences are parsed sooner than the parser's weights are hashed.
_FEWEST = 16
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
    numbers: dict[Step, int] = {}
    rows = [
        (
            [numbers.setdefault(step, len(numbers)) for step in each.steps],
            each.glued,
            each.words != tuple(line) and each.words,
        )
        for each, line in zip(derivations, lines)
    ]
    categories = {each: number for number, each in enumerate(dict.fromkeys(step.category for step in numbers))}
    steps = [(rule, categories[result], left, right) for rule, result, left, right in numbers]
    return zlib.compress(json.dumps([list(map(str, categories)), steps, rows], separators=(",", ":")).encode(), 1)


def _decode(stored: bytes, lines: Lines) -> list[Derivation]:
    names, written, rows = json.loads(zlib.decompress(stored))
    categories, rules = list(map(category, names)), {rule.value: rule for rule in Rule}
    steps = [Step(rules[rule], categories[number], left, right) for rule, number, left, right in written]
    return [
        Derivation(tuple(words or line), tuple([steps[number] for number in numbers]), glued)
        for (numbers, glued, words), line in zip(rows, lines)
    ]
