"""Print what sentences evaluate to: one line or one JSON object each."""

from __future__ import annotations

from collections.abc import Iterable
from json import dumps
from typing import TYPE_CHECKING

from qnlpc.cli.console import show

if TYPE_CHECKING:
    from qnlpc.evaluation import Result
    from qnlpc.frontend import Sentence
    from qnlpc.ir.gates import Matrix
    from qnlpc.sampling.results import Sample
    from qnlpc.states import State


def print_exact(results: Iterable[Result], backend: str | None, json: bool) -> int:
    from qnlpc.backends.engine import default_backend

    count, backend = 0, backend or default_backend()
    for sentence, probabilities, log_norm in results:
        count += 1
        if json:
            record = {"line": sentence.line, "text": sentence.text, "probabilities": probabilities.tolist()}
            record |= {"doubtful": True} if sentence.parse.doubtful else {}
            print(dumps(record | {"log_norm": log_norm, "backend": backend}))
        else:
            numbers = (
                " ".join(f"{p:.4f}" for p in probabilities) if len(probabilities) > 1 else f"ln|v|² = {log_norm:.4f}"
            )
            show(f"{sentence.line:>4}  {numbers}  {sentence.text}")
    return count


def print_states(states: Iterable[tuple[Sentence, State]], json: bool) -> int:
    count = 0
    for sentence, state in states:
        count += 1
        if json:
            record = {"line": sentence.line, "text": sentence.text, "log_norm": state.log_norm}
            print(dumps(record | {"probabilities": state.density_matrix.diagonal().real.tolist()} | state.record()))
        else:
            show("\n      ".join([f"{sentence.line:>4}  {sentence.text}", *matrix_lines(state.entries)]))
    return count


def matrix_lines(values: Matrix) -> list[str]:
    """A vector or a matrix, without its imaginary parts if they all round to zero."""
    is_real = abs(values.imag).max() < 5e-5
    rows = values.reshape(-1, values.shape[-1])
    return ["  ".join(f"{x.real:+z.4f}" + ("" if is_real else f"{x.imag:+z.4f}i") for x in row) for row in rows]


def print_samples(samples: Iterable[Sample], json: bool) -> None:
    for sample in samples:
        line, text = sample.sentence.line, sample.sentence.text
        if json:
            record = {"line": line, "text": text, "probabilities": sample.probabilities.tolist()}
            print(dumps(record | sample.details()))
            continue
        if len(sample.probabilities) > 1:
            rows, heading = list(zip(sample.probabilities, sample.interval)), ""
        else:
            rows, heading = [(sample.weight, sample.weight_interval)], "|v|² = "
        if sample.shots is None:
            numbers, source = " ".join(f"{value:.4f}" for value, _ in rows), "exact"
        else:
            numbers = " ".join(f"{value:.3f} [{low:.3f}, {high:.3f}]" for value, (low, high) in rows)
            how = "mitigated from" if hasattr(sample, "unmitigated") else f"kept {sample.kept:,} of"
            source = f"{how} {sample.shots:,}"
        show(f"{line:>4}  {heading}{numbers}  {source} on {sample.backend}  {text}")
