"""Texts and words as processes: their gates on open wires, with no states to act on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.grammars.discocirc import DisCoCirc
from qnlpc.grammars.recurrent import REGISTER, Sequential
from qnlpc.ir.diagram import Box, Diagram, DiagramBuilder, Kind, Node
from qnlpc.ir.errors import InputError, UsageError, suggest
from qnlpc.ir.types import Type


def require_gates(compiler: Compiler) -> None:
    reader = compiler.definition.reader
    if not isinstance(reader, DisCoCirc | Sequential):
        raise UsageError(
            f"the reader {reader.name} makes no text a process; those that do are discocirc, syntactic and sequential"
        )


def text_processes(compiler: Compiler, texts: Sequence[Sentence]) -> list[Sentence]:
    """The texts' gates on the same wires: the register, or else every entity that either of them names."""
    reader = compiler.frontend.reader
    if not isinstance(reader, DisCoCirc):
        return [text._replace(ir=_in_turn(box for box in text.ir.boxes if box.dom == REGISTER)) for text in texts]
    circuits = [reader.read(text.parse) for text in texts]
    names = reader.asked_about or sorted({name for circuit in circuits for name in circuit.named})
    if not names:
        raise InputError("the two texts name no entity, so they have no wire to act on")
    diagrams = [compiler.frontend.rewritten(reader.process(circuit, names)) for circuit in circuits]
    return [text._replace(ir=diagram) for text, diagram in zip(texts, diagrams)]


def _in_turn(gates: Iterable[Box]) -> Diagram:
    builder = DiagramBuilder(REGISTER)
    wires = builder.inputs
    for gate in gates:
        wires = builder.box(gate, *wires)
    return builder.build(wires)


class WordProcesses:
    """The gates and frames of a DisCoCirc model.

    A frame's hole is left open, so its pieces lie side by side, each on wires of its own.
    """

    def __init__(self, boxes: Iterable[Box]) -> None:
        self.pieces: dict[str, dict[tuple[Type, bool], dict[str, Box]]] = defaultdict(lambda: defaultdict(dict))
        for box in boxes:
            if box.dom and box.dom == box.cod:
                word, _, piece = box.name.partition(":")
                self.pieces[word][box.dom, bool(piece)][piece] = box

    def diagrams(self, words: Sequence[str]) -> list[Diagram]:
        """Both words on the fewest wires on which the model knows both, and as frames if it knows both as such."""
        ours, theirs = map(self._uses, words)
        shared = [use for use in ours if use in theirs]
        if not shared:
            raise InputError(f"the model never has {words[0]!r} and {words[1]!r} act on the same wires in the same way")
        use = min(shared, key=lambda use: (len(use[0]), not use[1]))
        pieces = sorted(ours[use].keys() & theirs[use].keys())
        return [_side_by_side([uses[use][piece] for piece in pieces]) for uses in (ours, theirs)]

    def _uses(self, word: str) -> dict[tuple[Type, bool], dict[str, Box]]:
        name = word if word in self.pieces else word.lower()
        if name not in self.pieces:
            raise InputError(f"the model does not know {word!r} as a gate or a frame{suggest(name, self.pieces)}")
        return self.pieces[name]


def _side_by_side(gates: Sequence[Box]) -> Diagram:
    builder = DiagramBuilder(tuple([wire for gate in gates for wire in gate.dom]))
    inputs = iter(builder.inputs)
    return builder.build([wire for gate in gates for wire in builder.box(gate, *[next(inputs) for _ in gate.dom])])


def choi_state(sentence: Sentence) -> Sentence:
    """A process, applied to one half of a Bell pair on each input. A state comes back as it is."""
    process = sentence.ir
    if not (isinstance(process, Diagram) and process.inputs):
        return sentence
    partners = tuple(range(len(process.wires), len(process.wires) + len(process.inputs)))
    caps = tuple([Node(Kind.CAP, (), pair) for pair in zip(partners, process.inputs)])
    wires = process.wires + tuple([wire.turned(1) for wire in process.dom])
    return sentence._replace(
        ir=replace(process, wires=wires, nodes=caps + process.nodes, outputs=partners + process.outputs, inputs=())
    )
