"""What a run would take and cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from qnlpc.backends.devices.base import Device, RemoteDevice
from qnlpc.ir.errors import Stop
from qnlpc.sampling.orders import JobPlan, Order, tasks_of


class SentenceCost(NamedTuple):
    """`cost` is the sentence's share of the whole, in proportion to what its shots cost when it runs alone."""

    line: int
    text: str
    qubits: int
    shots: int
    predicted_success: float | None
    cost: float


class CostEstimate(NamedTuple):
    """One round's work, which is expected `rounds` times. Its `circuits` are packed into `programs`.

    Where the backend is not `paid`, the cost is that of the machine that it emulates; without one, `unit` is empty.
    """

    backend: str
    circuits: int
    jobs: int
    shots: int
    qubits: int
    least_kept: float | None
    cost: float
    unit: str
    rounds: int = 1
    programs: int = 0
    paid: bool = False
    sentences: tuple[SentenceCost, ...] = ()

    def __str__(self) -> str:
        work = f"{self.backend}: {self.circuits:,} circuit(s) of up to {self.qubits} qubits, {self.shots:,} shots"
        lines = [work + (f", {self.programs:,} program(s) in {self.jobs:,} job(s)" if self.unit else "")]
        if self.least_kept is not None:
            lines.append(f"the least likely sentence should keep {self.least_kept:,.0f} shots")
        price = f"{self.cost * self.rounds:,.1f} {self.unit}"
        if not self.paid:
            price = f"nothing; on the real machine, {price}" if self.unit else "nothing"
        lines.append(f"estimated cost: {price}" + (f" for {self.rounds:,} such rounds" if self.rounds > 1 else ""))
        return "\n".join(lines)

    def at_cost(self, cost: float) -> CostEstimate:
        """The same work at another price, which the sentences share as before."""
        shares = tuple(each._replace(cost=each.cost * cost / self.cost) for each in self.sentences if self.cost)
        return self._replace(cost=cost, sentences=shares or self.sentences)

    def totals(self) -> dict[str, object]:
        """Ready for JSON, with the cost of all rounds."""
        names = ("backend", "circuits", "programs", "jobs", "shots", "qubits", "rounds", "paid", "unit")
        return {name: getattr(self, name) for name in names} | {"cost": self.cost * self.rounds}


class DryRun(Stop):
    """Raised in place of running anything, once the plan is known. Its message is the plan."""

    def __init__(self, estimate: CostEstimate, failed: int, outcome: str = "dry run: nothing was submitted") -> None:
        super().__init__(f"{estimate}\n{outcome}" + (f"; {failed:,} failed" if failed else ""))
        self.estimate, self.failed, self.status = estimate, failed, 1 if failed else 0


def estimate(
    name: str, device: Device | None, orders: Sequence[Order], jobs: Sequence[JobPlan], rounds: int
) -> CostEstimate:
    shots = Counter[int]()
    for member in (member for job in jobs for program in job for member in program):
        shots[member.number] += member.task.shots
    included = [orders[number] for number in shots]
    kept = [order.task.shots * order.decoder.success for order in included if order.decoder.success is not None]
    cost, weights = 0.0, [0.0] * len(orders)
    if device and device.unit and jobs:
        cost, overhead = sum(device.cost(tasks_of(job)) for job in jobs), device.cost([])
        for number, taken in shots.items():
            weights[number] = device.cost([orders[number].task._replace(shots=taken)]) - overhead
    rate = cost / sum(weights) if any(weights) else 0.0
    sentences: list[SentenceCost] = []
    for number, (sentence, circuit, _, decoder, variation) in enumerate(orders):
        if not variation:
            sentences.append(SentenceCost(sentence.line, sentence.text, circuit.width, 0, decoder.success, 0.0))
        row = sentences[-1]
        sentences[-1] = row._replace(shots=row.shots + shots[number], cost=row.cost + rate * weights[number])
    return CostEstimate(
        backend=name,
        circuits=len(included),
        jobs=len(jobs),
        shots=shots.total(),
        qubits=max((order.circuit.width for order in included), default=0),
        least_kept=min(kept, default=None),
        cost=cost,
        unit=device.unit if device else "",
        rounds=rounds,
        programs=sum(map(len, jobs)),
        paid=isinstance(device, RemoteDevice) and not device.only_checks,
        sentences=tuple(sentences),
    )
