"""Run sentences shot by shot, on a device, on an emulator, or by drawing from the exact distribution."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.angles import Angles
from qnlpc.backends.devices import Device, RemoteDevice, open_device
from qnlpc.backends.devices.faults import DeviceError, LoginError, Unreachable
from qnlpc.backends.engine import EXACT_BACKENDS, default_backend
from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, LimitError, Location, QnlpcError, UsageError
from qnlpc.sampling.budget import SpendingLimit
from qnlpc.sampling.estimates import CostEstimate, DryRun, estimate
from qnlpc.sampling.free import drawn, emulated
from qnlpc.sampling.orders import JobPlan, Order, all_shots, plan_jobs
from qnlpc.sampling.planning import Planner, SentencePlan, TooFewShots
from qnlpc.sampling.results import Decoder, Sample
from qnlpc.sampling.settings import DeviceSettings

if TYPE_CHECKING:
    from qnlpc.sampling.paid import PaidRuns
    from qnlpc.sampling.procedure import Procedure

# Free runs go a chunk at a time, so that results stream and memory stays flat. Paid ones are priced whole.
_CHUNK = 128


class Sampler:
    """`backend` is a name, a `Device` or a pytket `Backend`.

    Before paid work, `confirm` is shown a question and returns whether the user agrees. Without it, paid work
    needs `settings.yes`.
    """

    def __init__(
        self,
        compiler: Compiler,
        backend: Any = None,
        settings: DeviceSettings | None = None,
        *,
        confirm: Callable[[str], bool] | None = None,
    ) -> None:
        self.compiler, self.settings = compiler, settings or DeviceSettings()
        backend = default_backend() if backend is None else backend
        self.device: Device | None = None if backend in EXACT_BACKENDS else open_device(backend)
        self.name: str = self.device.name if self.device else backend
        if self.device and compiler.noise:
            raise UsageError(f"--noise is for the exact backends; {self.name} runs with its own errors")
        self.budget = SpendingLimit(self.settings, confirm, compiler.reporter.note)
        self.made: Counter[str] = Counter()
        """How many results each backend has made."""
        exact = self.settings.fallback if self.device else self.name
        self._planner = Planner(self.device, exact, self.settings)
        self.random = np.random.default_rng(self.settings.shot_seed)
        """The source of every emulated or drawn shot."""
        self._rounds = 1
        self._noted: set[Location] = set()
        self._outage: DeviceError | None = None
        self._procedure: Procedure | None = None
        if self.settings.mitigate or self.settings.stop_early:
            from qnlpc.sampling import procedure

            self._procedure = procedure.Procedure(compiler, self.device, self.settings)
        self._paid: PaidRuns | None = None
        if isinstance(self.device, RemoteDevice):
            from qnlpc.sampling import paid

            self.device.timeout = self.settings.request_timeout
            self._paid = paid.PaidRuns(self.device, self.settings, self.budget)

    @property
    def paid(self) -> bool:
        return self._paid is not None and not self._paid.device.only_checks

    def expect(self, calls: int) -> None:
        """Announce how many calls of `sample` are coming, so that one question covers them all."""
        self._rounds = max(1, calls)
        if calls > 1:
            self._planner.expect_repeats()

    def estimate(self, sentences: Iterable[Sentence | str] | str, angles: Angles | None = None) -> CostEstimate:
        """What `sample` would run and spend. Sentences that it would refuse go to the reporter."""
        return estimate(self.name, self.device, *self._jobs(sentences, angles), self._rounds)

    def _jobs(
        self, sentences: Iterable[Sentence | str] | str, angles: Angles | None
    ) -> tuple[list[Order], list[JobPlan]]:
        compiler, orders = self._at(angles), []
        for sentence, order, _ in self._plan(compiler, compiler.parse(sentences), keep_empty=False):
            if isinstance(order, Order):
                # Drawn shots may have done without the optimised circuit, whose width is reported.
                orders.append(order if self.device else order._replace(circuit=compiler.circuit(sentence)))
            elif self._falls_back(order):
                self.compiler.reporter.note(f"{sentence.place}: {order.message}; would use {self.settings.fallback}")
            else:
                self.compiler.reporter.fail(order, sentence.place)
        return self._jobs_for(orders)

    def _jobs_for(self, orders: list[Order]) -> tuple[list[Order], list[JobPlan]]:
        """With rounds that stop early, the jobs are the most that there can be."""
        every = self._procedure.expanded(orders) if self._procedure else orders
        if self._procedure and self.settings.stop_early:
            rounds = self._procedure.worst_case(orders)
        else:
            rounds = [self._paid.missing_shots(every) if self._paid else all_shots(every)]
        packer = self.device if self.settings.packing else None
        return every, [job for wanted in rounds for job in plan_jobs(every, wanted, self._planner.limits, packer)]

    def __repr__(self) -> str:
        return f"<Sampler on {self.name} with {self.settings}>"

    def sample(
        self, sentences: Iterable[Sentence | str] | str, *, keep_empty: bool = False, angles: Angles | None = None
    ) -> Iterator[Sample]:
        """Yield results in order, at the compiler's angles unless others are given.

        A sentence that keeps no shot goes to the reporter, or with `keep_empty` comes back `empty`.
        """
        if self.settings.dry_run:
            raise DryRun(self.estimate(sentences, angles), self.compiler.reporter.counts["failed"])
        if isinstance(self.device, RemoteDevice) and self.device.only_checks:
            raise self._checked(self.device, *self._jobs(sentences, angles))
        compiler = self._at(angles)
        remaining = compiler.sentences(sentences)
        while chunk := list(islice(remaining, None if self._paid else _CHUNK)):
            plans = self._plan(compiler, chunk, keep_empty)
            outcomes = iter(self._outcomes([plan.order for plan in plans if isinstance(plan.order, Order)]))
            for plan in plans:
                outcome = next(outcomes) if isinstance(plan.order, Order) else plan.order
                if isinstance(plan.order, Order) and isinstance(outcome, Sample) and outcome.empty and not keep_empty:
                    outcome = plan.order.decoder.none_survived(outcome)
                if isinstance(outcome, QnlpcError):
                    outcome = self._rescue(plan, outcome, keep_empty)
                if isinstance(outcome, Sample):
                    self.made[outcome.backend] += 1
                    yield outcome
                else:
                    self.compiler.reporter.fail(outcome, plan.sentence.place)
        self._rounds = max(1, self._rounds - 1)

    def _checked(self, checker: RemoteDevice, orders: list[Order], jobs: list[JobPlan]) -> DryRun:
        from qnlpc.sampling.checking import quoted_cost

        planned = estimate(self.name, checker, orders, jobs, self._rounds)
        quote, outcome = quoted_cost(checker, jobs, self.settings.wait), f"{self.name} accepted the programs"
        if quote is not None:
            planned, outcome = planned.at_cost(quote), f"{outcome} and quoted that price"
        return DryRun(planned, self.compiler.reporter.counts["failed"], f"{outcome}; a checker gives no results")

    def _at(self, angles: Angles | None) -> Compiler:
        return self.compiler if angles is None else self.compiler.with_angles(angles)

    def _plan(self, compiler: Compiler, sentences: Sequence[Sentence], keep_empty: bool) -> list[SentencePlan]:
        if self._paid and not self._outage:
            try:
                self._paid.connect()
            except (Unreachable, LoginError) as error:
                self._give_up(error)
        return self._planner.plan(compiler, sentences, keep_empty, self._outage)

    def _outcomes(self, orders: list[Order]) -> Sequence[Sample | QnlpcError]:
        if self._paid and self.settings.stop_early:
            self.budget.worst_case = estimate(self.name, self.device, *self._jobs_for(orders), 1)
        return self._procedure.run(orders, self._run) if self._procedure else self._run(orders)

    def _run(self, orders: Sequence[Order]) -> Sequence[Sample | QnlpcError]:
        if self._paid and orders:
            try:
                return self._paid.run(orders, self._rounds)
            except (Unreachable, LoginError) as error:
                self._give_up(error)
                return [error] * len(orders)
        if self.device:
            return emulated(orders, self.device, self.random, packing=self.settings.packing)
        return drawn(orders, self.name, self.random)

    def _give_up(self, error: DeviceError) -> None:
        if not self.settings.fallback:
            raise error
        self._outage = error
        self.compiler.reporter.note(f"{error.message}; using {self.settings.fallback} from here on")

    def _falls_back(self, error: QnlpcError) -> bool:
        return bool(self.settings.fallback) and (error is self._outage or isinstance(error, LimitError))

    def _rescue(self, plan: SentencePlan, error: QnlpcError, keep_empty: bool) -> Sample | QnlpcError:
        (sentence, _, exact), fallback = plan, self.settings.fallback
        if fallback and self._falls_back(error):
            if isinstance(exact, QnlpcError):
                return exact
            try:
                exact.checked()
            except InputError as zero:
                return zero
            if error is not self._outage:
                self._note_once(f"{sentence.place}: {error.message}; using {fallback}", sentence)
            return Sample(sentence, fallback, exact.probabilities, exact.weight)
        if keep_empty and isinstance(error, TooFewShots):
            self._note_once(f"{sentence.place}: {error.message}", sentence)
            nothing = np.zeros(1 << len(self.compiler.circuit(sentence).outputs), np.int64)
            return Decoder([], [], 0.0, None).counted(sentence, self.name, nothing, 0)
        return error

    def _note_once(self, message: str, sentence: Sentence) -> None:
        if sentence.place not in self._noted:
            self._noted.add(sentence.place)
            self.compiler.reporter.note(message)
