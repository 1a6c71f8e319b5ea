"""The one evaluator: it plans networks, binds their angles and contracts them exactly."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from qnlpc.angles import Angles
from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, LimitError, QnlpcError, UsageError, VerificationError
from qnlpc.ir.network import Network
from qnlpc.ir.support.arrays import Floats

# A stream's tape is run and dropped once it holds this much, so that memory does not grow with the corpus.
_SENTENCES_PER_TAPE, _SENTENCES_KEPT = 2048, 20_000
_FLOATS_PER_TAPE = 1 << 27
_LONG_SECONDS = 20


class Result(NamedTuple):
    """A sentence's exact result.

    `probabilities` is |v|² normalised, first output qubit most significant; `log_norm` is ln Σ|v|².
    """

    sentence: Sentence
    probabilities: Floats
    log_norm: float

    @property
    def weight(self) -> float:
        """Σ|v|², as far as a float can hold it."""
        return math.exp(min(self.log_norm, 700.0))

    def checked(self) -> Result:
        if self.log_norm == -math.inf:
            raise InputError("every amplitude is zero with these angles, so there is no result")
        return self


class Evaluator:
    """Networks that are planned once, and evaluated at any angles. The arguments are those of `Engine`."""

    def __init__(
        self,
        backend: str | None = None,
        threads: int | None = None,
        *,
        outcomes: int | None = None,
        differentiable: bool = False,
        single_use: bool = False,
    ) -> None:
        self.backend, self.threads, self.outcomes = backend, threads, outcomes
        self.differentiable, self.single_use = differentiable, single_use
        self.clear()

    def __getstate__(self) -> dict[str, object]:
        """Machine code cannot be copied, so a copy links its own."""
        return vars(self) | {"_engine": None}

    def clear(self) -> None:
        self.tape = Tape(differentiable=self.differentiable, single_use=self.single_use)
        self._engine: Engine | None = None

    def add(self, network: Network) -> int:
        """Plan a network, and return its row."""
        self._engine = None
        return self.tape.add(network)

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            self._engine = Engine(
                self.tape,
                self.backend,
                threads=self.threads,
                outcomes=self.outcomes,
                differentiable=self.differentiable,
                single_use=self.single_use,
            )
        return self._engine

    @property
    def words(self) -> list[tuple[Box, int]]:
        """Each box with its number of angles, in the order of the engine's angles."""
        return [(box, word.slots) for box, word in zip(self.tape.boxes, self.tape.words)]

    def bind(self, angles_of: Callable[[Box, int], Sequence[float]]) -> Engine:
        """The engine, with every box's angles filled in."""
        found = chain.from_iterable(angles_of(box, slots) for box, slots in self.words)
        self.engine.angles = np.fromiter(found, float, self.tape.slot_count)
        return self.engine


def long_job_notice(
    nanoseconds: Sequence[float] | Floats, sentences: Sequence[Sentence], passes: int = 1
) -> str | None:
    """The end of a message about a long wait for sentences with these planned costs, or None if it is short."""
    total = float(np.sum(nanoseconds))
    seconds = passes * total / 1e9
    if seconds < _LONG_SECONDS:
        return None
    dearest = int(np.argmax(nanoseconds))
    wait = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
    return (
        f"will take about {wait} of one core, {nanoseconds[dearest] / total:.0%} of it for "
        f"{sentences[dearest].place}; fewer --qubits would be faster"
    )


def log_norm(network: Network, angles: Angles) -> float:
    evaluator = Evaluator("numpy", single_use=True)
    evaluator.add(network)
    return float(evaluator.bind(angles.of).evaluate().log_norms[0])


def _result(sentence: Sentence, probabilities: Floats, log_norm: float) -> Result | QnlpcError:
    if not log_norm < math.inf:
        return LimitError("the amplitudes overflow with these angles, so there is no result")
    return Result(sentence, probabilities, log_norm)


class _Planned(NamedTuple):
    sentence: Sentence
    network: Network
    row: int


class SentenceEvaluator(Evaluator):
    """Evaluates a stream of sentences, of which one that fails leaves the others alone.

    With `remembers`, plans outlast the call, for sentences that will come again with other angles. `note` is told
    beforehand of a long wait.
    """

    def __init__(
        self,
        backend: str | None = None,
        threads: int | None = None,
        *,
        remembers: bool = False,
        note: Callable[[str], None] | None = None,
    ) -> None:
        super().__init__(backend, threads, single_use=not remembers)
        self.remembers, self.note = remembers, note

    def clear(self) -> None:
        super().clear()
        # By identity, as hashing a sentence walks its whole diagram. Holding the sentence keeps its id its own.
        self._planned: dict[int, _Planned] = {}
        self._angles: dict[Box, Sequence[float]] = {}
        # The boxes whose angles are this call's, and not an earlier one's.
        self._current: set[Box] = set()
        self._widest = 0

    def results(
        self, sentences: Iterable[Sentence], network_of: Callable[[Sentence], Network], angles: Angles
    ) -> Iterator[tuple[Sentence, Result | QnlpcError]]:
        """Each sentence's result, or why it has none. Where every amplitude is zero, `log_norm` is -inf."""
        waiting: list[tuple[Sentence, int | QnlpcError]] = []
        self._current.clear()
        for sentence in sentences:
            try:
                try:
                    row = self._row(sentence, network_of, angles)
                except (LimitError, VerificationError):
                    # It may fit, or not clash, once the other sentences' words are out of the way.
                    yield from self._flush(waiting, clear=True)
                    row = self._row(sentence, network_of, angles)
                waiting.append((sentence, row))
            except UsageError:
                raise
            except QnlpcError as error:
                waiting.append((sentence, error))
            if self._is_full(len(waiting)):
                yield from self._flush(waiting, clear=True)
        yield from self._flush(waiting, clear=not self.remembers)

    def _row(self, sentence: Sentence, network_of: Callable[[Sentence], Network], angles: Angles) -> int:
        known = self._planned.get(id(sentence))
        network = known.network if known else network_of(sentence)
        wanted = zip(network.boxes, network.slots)
        own = {box: angles.of(box, slots) for box, slots in wanted if box not in self._current}
        row = known.row if known else self.add(network)
        if self.remembers:
            self._planned[id(sentence)] = _Planned(sentence, network, row)
        self._angles |= own
        self._current.update(own)
        self._widest = max(self._widest, self.tape.sentences[row].outcomes)
        return row

    def _is_full(self, waiting: int) -> bool:
        floats = self.tape.table_size + len(self.tape) * self._widest
        return waiting >= _SENTENCES_PER_TAPE or len(self.tape) >= _SENTENCES_KEPT or floats >= _FLOATS_PER_TAPE

    def _flush(
        self, waiting: list[tuple[Sentence, int | QnlpcError]], *, clear: bool
    ) -> list[tuple[Sentence, Result | QnlpcError]]:
        """Evaluate the sentences that are `waiting`, and empty the list."""
        planned = {row: sentence for sentence, row in waiting if isinstance(row, int)}
        rows, found = list(planned), {}
        if rows:
            costs = [self.tape.sentence_costs[row] for row in rows]
            if self.note and (notice := long_job_notice(costs, list(planned.values()))):
                self.note(f"evaluating {notice}")
            probabilities, log_norms = self.bind(lambda box, _: self._angles[box]).evaluate(rows)
            found = dict(zip(rows, zip(probabilities, log_norms.tolist())))

        def outcome(sentence: Sentence, row: int | QnlpcError) -> Result | QnlpcError:
            if isinstance(row, QnlpcError):
                return row
            weights, log_norm = found[row]
            return _result(sentence, weights[: self.tape.sentences[row].outcomes], log_norm)

        outcomes = [(sentence, outcome(sentence, row)) for sentence, row in waiting]
        waiting.clear()
        if clear:
            self.clear()
        return outcomes
