"""From a user's options and passes to a definition, alone or beside a trained model's."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from qnlpc.definition.value import Definition, LexiconFile
from qnlpc.grammars.parsers import require_parser
from qnlpc.grammars.readers import READERS, Reader
from qnlpc.ir.categories import Category, category
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.types import Simple
from qnlpc.options import Options
from qnlpc.passes.ansatz import ANSATZE, Ansatz, CircuitAnsatz
from qnlpc.passes.base import Pass
from qnlpc.passes.catalogue import find_pass, parse_pipeline
from qnlpc.passes.settings import configure_one, parse_settings
from qnlpc.textfiles import read_text

_ANSATZ_OPTIONS = ("qubits", "layers", "ancillas", "discard", "dimensions")
_NAMED_ROOTS = {"n": "NP", "s": "S", "p": "PP"}


class SortedPasses(NamedTuple):
    """A user's pipeline, cut after the last pass of each level that changes the model."""

    rewrites: tuple[Pass, ...] = ()
    ansatz: Ansatz | None = None
    changes: tuple[Pass, ...] = ()
    optimisations: tuple[Pass, ...] = ()


def sort_passes(passes: Sequence[Pass]) -> SortedPasses:
    ansatze = [pass_ for pass_ in passes if isinstance(pass_, Ansatz)]
    rest = [pass_ for pass_ in passes if not isinstance(pass_, Ansatz)]
    on_diagrams = len(list(takewhile(lambda pass_: pass_.accepts is Diagram, rest)))
    for earlier, later in pairwise(passes):
        if later.accepts is Diagram and (earlier.accepts is not Diagram or isinstance(earlier, Ansatz)):
            raise UsageError(f"{later.name} takes a diagram, but got a circuit")
        if isinstance(earlier, Ansatz) and not earlier.makes_circuits:
            raise UsageError(f"{later.name} takes a circuit, but got a network")
    ends = [place for place, pass_ in enumerate(rest, 1) if not pass_.exact]
    rewritten, changed = max((end for end in ends if end <= on_diagrams), default=0), max(ends, default=0)
    return SortedPasses(
        tuple(rest[:rewritten]), next(iter(ansatze), None), tuple(rest[rewritten:changed]), tuple(rest[changed:])
    )


def define(options: Options, passes: SortedPasses, base: Definition | None = None) -> Definition:
    """What the options and passes ask for. The rest comes from `base`, or else takes its default."""
    like = base.parts if base else ()
    reader = configure_one(READERS, options.reader or (base.reader if base else "discocat"), like)
    if not isinstance(reader, Reader):
        raise UsageError(f"a reader is a subclass of Reader, which {type(reader).__name__} is not")
    ansatz = _ansatz(options, passes.ansatz, reader, base)
    traces_out = isinstance(ansatz, CircuitAnsatz) and (ansatz.discard or not ansatz.ancillas)
    chosen: dict[str, Any] = {"reader": reader.for_ansatz(traces_out=traces_out), "ansatz": ansatz}
    for name in options.given().keys() & {"pretokenised", "lowercase"}:
        chosen[name] = bool(getattr(options, name))
    if options.lexicon:
        chosen["lexicon"] = LexiconFile(options.lexicon, read_text(options.lexicon))
    if options.parser or (options.lexicon and not base):
        chosen["parser"] = require_parser(options.parser or "lexicon")
    if options.encoder:
        chosen["encoder"] = options.encoder
    if options.root:
        chosen["root"] = _root(options.root)
    if options.rewrite is not None or passes.rewrites:
        chosen["rewrites"] = _rewrites(options, passes.rewrites, base)
    if passes.changes:
        chosen["passes"] = _changes(passes.changes, base.passes if base else ())
    definition = replace(base, **chosen) if base else Definition(**chosen)
    if definition.parser == "lexicon" and not definition.lexicon:
        raise UsageError("--parser lexicon needs --lexicon FILE")
    return definition


def supplied_classes(options: Options, passes: str | Sequence[Pass | str] | None) -> Iterator[type]:
    """The classes that a user has named or given, and that a model file may therefore use."""
    given = {READERS.find: options.reader, ANSATZE.find: options.ansatz, find_pass: [options.rewrite, passes]}
    waiting: list[tuple[Callable[[str], type], Any]] = list(given.items())
    for find, item in waiting:
        if isinstance(item, str):
            yield from (find(name) for name, _ in parse_settings(item))
        elif isinstance(item, Iterable):
            waiting += [(find, each) for each in item]
        elif item is not None:
            yield item if isinstance(item, type) else type(item)


def require_agreement(asked: Definition, trained: Definition, atoms: Collection[str]) -> None:
    """Refuse what would give a trained model's angles another meaning. `atoms` are those of its words' types."""
    theirs = _meaning(trained, atoms)
    for name, value in _meaning(asked, atoms).items():
        if value != theirs[name]:
            setting = getattr(trained, name)
            raise UsageError(
                f"the {name} that is asked for contradicts the model, which was trained with "
                f"{getattr(setting, 'name', None) if name == 'lexicon' else setting or 'none'}; leave the option out"
            )


def _meaning(definition: Definition, atoms: Collection[str]) -> dict[str, object]:
    ansatz = definition.ansatz
    options = [getattr(ansatz, each.name) for each in fields(ansatz) if each.name not in ("qubits", "dimensions")]
    return {
        "lexicon": definition.lexicon and definition.lexicon.text,
        "parser": definition.parser,
        "lowercase": definition.lowercase,
        "root": definition.root and definition.root.type,
        "encoder": bool(definition.encoder),  # A folder may have moved, so the model checks what it gives.
        "reader": definition.reader,
        "rewrites": definition.rewrites,
        "ansatz": (type(ansatz), options, [ansatz.dimension(Simple(atom)) for atom in atoms]),
    }


def _ansatz(options: Options, piped: Ansatz | None, reader: Reader, base: Definition | None) -> Ansatz:
    flags = {name: value for name, value in options.given().items() if name in _ANSATZ_OPTIONS}
    given = piped or options.ansatz or (base.ansatz if base else reader.ansatz)
    ansatz = configure_one(ANSATZE, given, base.parts if base else (), **flags)
    if not isinstance(ansatz, Ansatz):
        raise UsageError(f"an ansatz is a subclass of Ansatz, which {type(ansatz).__name__} is not")
    if piped and options.ansatz and configure_one(ANSATZE, options.ansatz, [ansatz]) != ansatz:
        raise UsageError(f"--ansatz and --passes name different ansätze; leave out one, or give {piped.name} in both")
    if base or not isinstance(given, str):
        return ansatz
    # The reader's defaults fill whatever this ansatz takes and the user left open.
    unset = {field.name for field in fields(ansatz)} - {*flags, *parse_settings(given)[0][1]}
    return replace(ansatz, **{name: value for name, value in reader.ansatz_options.items() if name in unset})


def _root(name: str) -> Category:
    try:
        return category(_NAMED_ROOTS.get(name, name))
    except InputError as error:
        raise UsageError(f"--root: {error.message}") from None


def _rewrites(options: Options, piped: tuple[Pass, ...], base: Definition | None) -> tuple[Pass, ...]:
    trained = base.rewrites if base else ()
    if options.rewrite is None and trained[-len(piped) :] == piped:
        return trained
    rewrites = (*parse_pipeline(options.rewrite or "", trained), *piped)
    if any(pass_.accepts is not Diagram or isinstance(pass_, Ansatz) for pass_ in rewrites):
        raise UsageError("--rewrite takes passes from diagram to diagram")
    return rewrites


def _changes(piped: tuple[Pass, ...], trained: tuple[Pass, ...]) -> tuple[Pass, ...]:
    """A model's own passes come first, and run once even if they are named again."""
    if not trained or piped[: len(trained)] == trained:
        return piped
    if any(not pass_.exact and pass_ in trained for pass_ in piped):
        names = ",".join(pass_.name for pass_ in trained)
        raise UsageError(f"the pipeline contradicts the model, which was trained with {names}; start it with those")
    return (*trained, *(pass_ for pass_ in piped if pass_.accepts is not Diagram))
