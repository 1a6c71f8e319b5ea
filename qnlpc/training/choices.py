"""What training chooses where the user has left the model open. Each choice is announced, and stored."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from qnlpc.compiler import Compiler
from qnlpc.definition import Definition
from qnlpc.frontend import Sentence
from qnlpc.grammars.language import looks_english
from qnlpc.grammars.readers import DisCoCat
from qnlpc.grammars.recurrent import Sequential, Syntactic
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import UsageError
from qnlpc.options import Options
from qnlpc.passes.ansatz import Ansatz, CircuitAnsatz, parse_counts
from qnlpc.passes.circuit_ansatze import IQP
from qnlpc.passes.ghz import GHZ
from qnlpc.passes.settings import configure
from qnlpc.training.neutral import LONG_SENTENCE, layers_needed
from qnlpc.training.settings import Settings

# These say nothing of the circuit, so they leave the choice of model to training.
_READING_OPTIONS = {"parser", "pretokenised", "lowercase", "root", "encoder"}
# In real text, at least this share of the words occur only once. A made-up grammar repeats all of its own.
_OPEN_VOCABULARY = 0.03


def leaves_model_open(options: Options, definition: Definition, settings: Settings) -> bool:
    """First angles from a file, and optimisers without gradients, are for models with few angles of their own."""
    is_plain = not (definition.rewrites or definition.passes)
    return is_plain and options.given().keys() <= _READING_OPTIONS and settings.can_map


def is_real_text(sentences: Sequence[Sentence]) -> bool:
    counts = Counter(word.lower() for sentence in sentences for word in sentence.parse.words)
    return sum(count == 1 for count in counts.values()) > _OPEN_VOCABULARY * counts.total()


def with_reader(compiler: Compiler, sentences: Sequence[Sentence], dev: Sequence[Sentence]) -> Compiler:
    """The compiler of the default model for this text, which is so far only split into words."""
    from qnlpc.grammars.english import MAX_WORDS

    texts = [each.text for each in sentences if each.given is None]
    definition, everything = compiler.definition, [*sentences, *dev]
    if not all(isinstance(each.given, Derivation | None) for each in everything):
        definition, reason = replace(definition, reader=DisCoCat(), ansatz=IQP()), "for these parses"
    elif texts and not (looks_english(texts) and max(len(each.parse.words) for each in everything) <= MAX_WORDS):
        definition, reason = replace(definition, reader=Sequential()), "since this text is not for the English parser"
    else:
        definition, reason = replace(definition, reader=Syntactic()), "for English"
    compiler.reporter.note(f"using --reader {definition.reader.name} {reason}")
    return compiler.with_definition(definition)


def with_ansatz(
    compiler: Compiler, options: Options, settings: Settings, sentences: Sequence[Sentence], outcomes: int
) -> Compiler:
    """Give the model an outcome for every class, and if the options name no ansatz, one that can learn this corpus."""
    ansatz, reader, first = compiler.ansatz, compiler.definition.reader, sentences[0].ir
    room = math.prod(map(ansatz.dimension, first.cod)) if isinstance(first, Diagram) else 1
    if not isinstance(first, Diagram) or not first.cod or (room, outcomes) == (1, 2):
        return compiler  # The input fixes its own gates, or each sentence is a truth value.
    flags = []
    # Angles to start from were made for the ansatz as it is. Without a map, only many classes repay a change.
    is_open = options.ansatz is None and (settings.can_map or (outcomes > 2 and not settings.start))
    if is_open and isinstance(ansatz, CircuitAnsatz) and _needs_spiders(compiler.definition, sentences, outcomes):
        # Discarding doubles the network, which for a reader of whole texts is too slow at more than one qubit.
        discards = ansatz.discard and bool(options.discard or outcomes == 2)
        flags += ["--ansatz ghz"] if discards == ansatz.discard else ["--ansatz ghz", "--discard=false"]
        ansatz = GHZ(ansatz.qubits, options.layers or 1, ancillas=ansatz.ancillas, discard=discards)
    if room < outcomes:
        name, widths = _widths(ansatz, first, outcomes)
        ansatz = configure(type(ansatz), {name: widths}, [ansatz])
        flags.append(f"--{name} {widths}")
    if isinstance(ansatz, CircuitAnsatz) and _leaves_layers_open(options) and not settings.start:
        layers, suffices = layers_needed(ansatz, first, outcomes, neutral=reader.starts_neutral)
        if not suffices:
            compiler.reporter.note(
                f"{ansatz.name} starts poorly on wires this wide; leave out --ansatz for one that does not"
            )
        if layers != ansatz.layers:
            ansatz = replace(ansatz, layers=layers)
            flags.append(f"--layers {layers}")
    if not flags:
        return compiler
    reason = f"{outcomes} classes" if outcomes > 2 else "this corpus"
    compiler.reporter.note(f"using {' '.join(flags)} for {reason}")
    return compiler.with_definition(replace(compiler.definition, ansatz=ansatz))


def _leaves_layers_open(options: Options) -> bool:
    """An ansatz that is given as an object is taken as it is."""
    named = options.ansatz or ""
    return options.layers is None and isinstance(named, str) and "layers" not in named


def _needs_spiders(definition: Definition, sentences: Sequence[Sentence], outcomes: int) -> bool:
    """The readers' own ansätze reach two classes on one qubit a wire, and only some of them learn real text."""
    ansatz, reader = definition.ansatz, definition.reader
    if ansatz.name not in ("iqp", "sim14") or not isinstance(ansatz, CircuitAnsatz):
        return False
    if outcomes > 2 or max(parse_counts(ansatz.qubits, "qubits", 0, 10**9).values(), default=1) > 1:
        return True
    if reader.starts_neutral and not ansatz.discard:
        return False
    is_deep = not reader.reads_texts and fmean(len(each.ir.boxes) for each in sentences) >= LONG_SENTENCE
    return is_deep or is_real_text(sentences)


def _widths(ansatz: Ansatz, diagram: Diagram, outcomes: int) -> tuple[str, str]:
    """The option that makes room for the classes, and its value. Spiders need that room on every wire."""
    name, needed = ("qubits", (outcomes - 1).bit_length()) if ansatz.makes_circuits else ("dimensions", outcomes)
    given, atom = getattr(ansatz, name, ""), diagram.cod[0].atom
    counts = {} if given == getattr(type(ansatz), name, "") else parse_counts(given, name, 0, 10**9)
    if len(diagram.cod) > 1 or atom in counts:
        raise UsageError(f"{outcomes} classes need --{name} {atom}={needed} or more")
    counts |= {"*" if isinstance(ansatz, GHZ) else atom: needed}
    return name, ",".join(f"{each}={count}".removeprefix("*=") for each, count in sorted(counts.items()))
