"""Zeng and Coecke's search for the closest class: Dürr and Høyer's maximum finding over estimated amplitudes."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from statistics import NormalDist, median_low
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

import numpy as np

from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import Parse
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import LimitError, QnlpcError, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.similarity.amplification import Round, round_circuit, round_distribution
from qnlpc.similarity.circuits import require_circuits
from qnlpc.similarity.closest import Closest, ClosestVector

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler

MAX_BITS = 20
# By default the estimate has about this many levels between an overlap of 0 and one of 1.
_LEVELS = 32
# A level is the median of three estimates. Each is within one level of the truth with a chance of at least 8/π².
_REPEATS, _NEAR = 3, 8 / math.pi**2
_CONFIDENCE = _NEAR**3 + 3 * _NEAR**2 * (1 - _NEAR)
# How fast the iterations grow after a round that finds nothing, and how many such rounds at the most end the search.
_GROWTH, _MISSES = 6 / 5, 6
# No search repeats one circuit much more often than this.
USEFUL_SHOTS = 16

Shot: TypeAlias = Callable[[Round], int]
"""Runs a round once, and returns its index and its estimate as one number."""


class Found(NamedTuple):
    """A search's answer, its estimate of that class's `overlap`, and the `rounds` that it ran, one shot each."""

    sentence: Sentence
    label: str
    overlap: float
    rounds: list[Round]
    sampling_queries: int
    """What plain sampling needs to know every class's overlap as precisely and as surely."""

    @property
    def queries(self) -> int:
        return sum(each.queries for each in self.rounds)


class _NotRun(Exception):
    """A circuit failed, and the sampler has reported why."""


class ClassSearch:
    """Searches the fitted `classes`. `bits` is the width of an estimate; by default it allows for post-selection."""

    def __init__(self, classes: ClosestVector, bits: int | None = None, seed: int = 0) -> None:
        if bits is not None and not 1 <= bits <= MAX_BITS:
            raise UsageError(f"an estimate has from 1 to {MAX_BITS} bits, not {bits}")
        self.classes, self.compiler, self.bits, self.seed = classes, classes.compiler, bits, seed
        require_circuits(self.compiler)
        states = [cast(Circuit, self.compiler.ansatz(cast(Diagram, each.ir))) for each in classes.classes]
        if any(state.width != len(state.outputs) for state in states):
            raise UsageError("the search undoes each class's state, so it takes no ansatz with ancillas")
        self._states = [state.bind(self.compiler.angles_of(state)) for state in states]

    def circuit(self, sentence: Sentence, round_: Round) -> Sentence:
        """A round's circuit as a sentence, which the compiler optimises, emits and runs like any other."""
        names = " ".join(self.classes.labels[number] for number in round_.indexed)
        text = f"{round_.bits}-bit estimate for {names}"
        if round_.iterations:
            text += f", {round_.iterations} iteration(s) towards levels above {round_.threshold}"
        circuit = round_circuit(round_, self.compiler.circuit(sentence), self._states)
        return Sentence(f"{text}: {sentence.text}", sentence.place, sentence.label, Parse(()), circuit)

    def circuits(self, searches: Iterable[Found]) -> Iterator[Sentence]:
        """The circuit of each distinct round that these searches ran. One too large goes to the reporter."""
        for found in searches:
            try:
                yield from (self.circuit(found.sentence, round_) for round_ in dict.fromkeys(found.rounds))
            except QnlpcError as error:
                self.compiler.reporter.fail(error, found.sentence.place)

    def classify(self, sentences: Sequence[Sentence], backend: str | Sampler | None = None) -> Iterator[Found]:
        """On `jit` or `numpy`, shots are drawn from each round's exact distribution. A sampler runs the circuits."""
        exact = backend if isinstance(backend, str) else None
        for (sentence, _, overlaps), log_norm in self._exact(sentences, exact):
            # Each sentence has a generator of its own, so that its result does not depend on its neighbours.
            random = np.random.default_rng([self.seed, zlib.crc32(ascii(sentence.text).encode())])
            try:
                kept = math.exp(min(0.0, log_norm - 2 * self.compiler.circuit(sentence).log_scale))
                bits = self._bits(kept)
                if backend is None or isinstance(backend, str):
                    shot = _drawn(kept * np.array(list(overlaps.values())), random)
                else:
                    shot = _measured(backend, partial(self.circuit, sentence), random)
                best, level, rounds = find_maximum(shot, len(overlaps), bits, random)
            except QnlpcError as error:
                self.compiler.reporter.fail(error, sentence.place)
            except _NotRun:
                continue
            else:
                overlap = min(1.0, math.sin(math.pi * level / (1 << bits)) ** 2 / kept)
                yield Found(sentence, self.classes.labels[best], overlap, rounds, len(overlaps) * plain_shots(bits))

    def _exact(self, sentences: Sequence[Sentence], backend: str | None) -> Iterator[tuple[Closest, float]]:
        """Each sentence's exact overlaps, and the logarithm of its norm."""
        found = {id(each.sentence): each for each in self.classes.classify(sentences, backend)}
        for result in self.compiler.run([each for each in sentences if id(each) in found], backend):
            yield found[id(result.sentence)], result.log_norm

    def _bits(self, kept: float) -> int:
        """Post-selection shrinks every class's chance by the share of shots that are `kept`."""
        span = math.asin(math.sqrt(kept)) / math.pi
        bits, wanted = (self.bits, 1) if self.bits else (MAX_BITS, _LEVELS)
        if round(span * (1 << bits)) < wanted:
            raise LimitError(
                f"the sentence keeps {kept:.2g} of its shots, which is too few for an estimate of {bits} bits "
                "to tell its overlaps apart"
            )
        return self.bits or round(math.log2(_LEVELS / span))


def find_maximum(shot: Shot, classes: int, bits: int, random: np.random.Generator) -> tuple[int, int, list[Round]]:
    """The class of the highest level, that level, and the rounds that were run.

    Amplifying also favours an estimate that errs upwards, so a class that turns up is estimated again on its own.
    """
    rounds: list[Round] = []

    def run(round_: Round) -> tuple[int, int]:
        rounds.append(round_)
        index, estimate = divmod(shot(round_), 1 << bits)
        return int(round_.indexed[index]), int(round_.level(estimate))

    def level_of(number: int) -> int:
        return median_low(run(Round((number,), bits))[1] for _ in range(_REPEATS))

    best = int(random.integers(classes))
    levels = {best: level_of(best)}
    reach, misses, widest = 1.0, 0, math.sqrt(classes)
    while misses < _MISSES and len(levels) < classes and levels[best] < 1 << (bits - 1):
        iterations = int(random.integers(math.ceil(reach)))
        number, level = run(Round(tuple(range(classes)), bits, levels[best] if iterations else 0, iterations))
        if level > levels[best] and number not in levels:
            levels[number] = level_of(number)
        if levels.get(number, 0) > levels[best]:
            best, reach, misses = number, 1.0, 0
        elif reach < widest:
            reach = min(_GROWTH * reach, widest)
        else:
            misses += 1
    return best, levels[best], rounds


def plain_shots(bits: int) -> int:
    """The shots after which θ, whose standard error is 1/(2√shots), is as surely within one level as the median is."""
    return math.ceil((NormalDist().inv_cdf((1 + _CONFIDENCE) / 2) * (1 << bits) / math.tau) ** 2)


def _drawn(chances: Floats, random: np.random.Generator) -> Shot:
    @cache
    def distribution(round_: Round) -> Floats:
        return round_distribution(round_, chances).ravel()

    return lambda round_: int(random.choice(len(distribution(round_)), p=distribution(round_)))


def _measured(sampler: Sampler, circuit: Callable[[Round], Sentence], random: np.random.Generator) -> Shot:
    """A sampler takes many shots of a circuit, so those are used up one by one before it runs again."""
    if sampler.paid and (sampler.settings.shots or USEFUL_SHOTS) < USEFUL_SHOTS:
        # A paid job is never submitted twice, so running it again would only repeat its shots.
        raise UsageError(f"on a paid device, a search needs --shots {USEFUL_SHOTS} or more")
    unused: dict[Round, list[int]] = {}

    def shot(round_: Round) -> int:
        if not unused.get(round_):
            sample = next(sampler.sample([circuit(round_)]), None)
            if sample is None:
                raise _NotRun
            if sample.counts is None:  # The fallback's result is exact.
                outcomes = random.choice(len(sample.probabilities), USEFUL_SHOTS, p=sample.probabilities)
            else:
                picks = random.choice(sample.counts.sum(), min(USEFUL_SHOTS, sample.counts.sum()), replace=False)
                outcomes = np.searchsorted(sample.counts.cumsum(), picks, "right")
            unused[round_] = (outcomes // (len(sample.probabilities) >> (round_.index_bits + round_.bits))).tolist()
        return unused[round_].pop()

    return shot
