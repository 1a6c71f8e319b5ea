"""A noun as a sum of senses, of which a verb picks one (Widdows and others, 2022)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from qnlpc.ir.circuit import DISCARD, Angle, Circuit, Op
from qnlpc.ir.errors import InputError, suggest
from qnlpc.ir.support.arrays import Floats

Entry = TypeVar("Entry")


class Senses:
    """`nouns` lists each noun's categories; `verbs` maps each category that a verb takes to the one that it gives.

    >>> senses = Senses({"Java": ["place", "tech"]}, {"visit": {"place": "event"}, "learn": {"tech": "skill"}})
    >>> senses.resolve("learn", "Java")
    {'skill': 1.0}
    """

    def __init__(self, nouns: Mapping[str, Sequence[str]], verbs: Mapping[str, Mapping[str, str]]) -> None:
        self.nouns, self.verbs = nouns, verbs
        named = [*nouns.values(), *verbs.values(), *(verb.values() for verb in verbs.values())]
        self.categories = list(dict.fromkeys(category for some in named for category in some))

    def vector(self, noun: str) -> Floats:
        return np.isin(self.categories, _entry(self.nouns, noun, "noun")).astype(float)

    def matrix(self, verb: str) -> Floats:
        """Σ |given⟩⟨taken|, which is not unitary."""
        matrix = np.zeros((len(self.categories),) * 2)
        for taken, given in _entry(self.verbs, verb, "verb").items():
            matrix[self.categories.index(given), self.categories.index(taken)] = 1
        return matrix

    def resolve(self, verb: str, noun: str) -> dict[str, float]:
        """The categories of the phrase. There are none if the verb takes no sense of the noun."""
        weights = self.matrix(verb) @ self.vector(noun)
        return {category: weight for category, weight in zip(self.categories, weights.tolist()) if weight}

    def circuit(self, verb: str, noun: str) -> Circuit:
        """A noun rotates the qubit of each of its k senses to P(1) = 1/k, and a verb is CNOTs.

        The outputs are what the verb gives, in the order of `outputs`. The noun's qubits are discarded.
        """
        senses, outputs = self.vector(noun), self.outputs(verb)
        ops = []
        for qubit, sense in enumerate(np.flatnonzero(senses), len(outputs)):
            ops.append(Op("rx", (qubit,), Angle(2 * math.asin(senses.sum() ** -0.5))))
            if given := self.verbs[verb].get(self.categories[sense]):
                ops.append(Op("cx", (qubit, outputs.index(given))))
            ops.append(Op(DISCARD, (qubit,)))
        return Circuit(len(outputs) + int(senses.sum()), tuple(ops), tuple(range(len(outputs))))

    def chances(self, verb: str, probabilities: Floats) -> dict[str, float]:
        """The chance that each category's qubit is 1, from the probabilities of the outcomes of a verb's circuit."""
        outputs = self.outputs(verb)
        table = np.reshape(probabilities, [2] * len(outputs))
        return {category: float(table.take(1, qubit).sum()) for qubit, category in enumerate(outputs)}

    def outputs(self, verb: str) -> list[str]:
        """The categories that the verb gives."""
        return list(dict.fromkeys(_entry(self.verbs, verb, "verb").values()))


def _entry(table: Mapping[str, Entry], word: str, part: str) -> Entry:
    if word not in table:
        raise InputError(f"there is no {part} {word!r}{suggest(word, table)}")
    return table[word]
