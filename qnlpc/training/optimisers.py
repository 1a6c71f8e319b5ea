"""The optimisers. Each keeps its whole state in named arrays, so that a checkpoint can resume it exactly."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from qnlpc.ir.errors import LimitError
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.ir.support.registry import Registry
from qnlpc.passes.settings import configure_one
from qnlpc.training.problem import Objective
from qnlpc.training.settings import Settings

OPTIMISERS = Registry(
    "optimizer",
    "qnlpc.optimisers",
    {
        "adam": "qnlpc.training.optimisers:Adam",
        "spsa": "qnlpc.training.optimisers:SPSA",
        "rotosolve": "qnlpc.training.optimisers:Rotosolve",
        "nelder-mead": "qnlpc.training.optimisers:NelderMead",
    },
)

State: TypeAlias = dict[str, Floats]


class Epoch(NamedTuple):
    """One pass's batches, with the number of steps before it and in the whole run."""

    batches: list[Indices]
    steps_done: int
    steps_in_all: int
    random: np.random.Generator


@dataclass(frozen=True)
class Optimiser:
    """A way to lower the objective. A subclass's fields are its options."""

    name: ClassVar[str]
    needs_gradients: ClassVar[bool] = False

    def run_epoch(self, objective: Objective, state: State, epoch: Epoch) -> None:
        """Move `state["angles"]`, and keep anything else that matters in `state`."""
        raise NotImplementedError

    def evaluations_per_step(self, slots: int) -> int:
        """How many times a step runs its batch, for estimates of cost."""
        raise NotImplementedError

    def survival_weight(self, objective: Objective) -> float:
        """How much it rewards the mean log norm, beside lowering the loss."""
        return 0.0


def optimiser_of(settings: Settings, *defaults: Optimiser) -> Optimiser:
    """The optimiser that the settings name. One of its class among the `defaults` fills what they leave open."""
    rate = {} if settings.learning_rate is None else {"learning_rate": settings.learning_rate}
    return configure_one(OPTIMISERS, settings.optimizer, defaults, **rate)


@dataclass(frozen=True)
class Adam(Optimiser):
    """Exact gradients. Only a batch's own words move, and the rate falls linearly to `decay` times itself.

    A loss on normalised probabilities leaves post-selection to chance, and some seeds then keep almost no
    shots. `survival` weighs a reward for keeping them; by default the objective says how much.
    """

    name = "adam"
    needs_gradients = True

    learning_rate: float = 0.05
    decay: float = 1.0
    survival: float | None = None

    def survival_weight(self, objective: Objective) -> float:
        return objective.survival if self.survival is None else self.survival

    def run_epoch(self, objective: Objective, state: State, epoch: Epoch) -> None:
        engine, survival = objective.engine, self.survival_weight(objective)
        engine.angles = state["angles"]
        engine.moments[:] = state.get("moments", 0.0)
        for step, batch in enumerate(epoch.batches, epoch.steps_done + 1):
            rate = self.learning_rate * (1 - (1 - self.decay) * step / epoch.steps_in_all)
            engine.adam_step(batch, step, rate, objective.for_engine(batch), survival)
        state.update(angles=engine.angles, moments=engine.moments.copy())


@dataclass(frozen=True)
class SPSA(Optimiser):
    """Two evaluations a step, with Spall's gains. As in the literature, the gain and `c` are in whole turns.

    `clip` keeps every angle, probes included, within one turn, as Lorenz et al. did.
    """

    name = "spsa"

    learning_rate: float = 0.05
    c: float = 0.06
    clip: bool = False

    def evaluations_per_step(self, slots: int) -> int:
        return 2

    def run_epoch(self, objective: Objective, state: State, epoch: Epoch) -> None:
        bounds = (0, 1) if self.clip else (-math.inf, math.inf)
        turns = state["angles"] / math.tau
        for step, batch in enumerate(epoch.batches, epoch.steps_done + 1):
            probe = self.c / step**0.101 * epoch.random.choice([-1.0, 1.0], len(turns))
            above, below = np.clip(turns + probe, *bounds), np.clip(turns - probe, *bounds)
            rise = objective(math.tau * above, batch) - objective(math.tau * below, batch)
            slope = np.divide(rise, above - below, out=np.zeros_like(turns), where=above != below)
            turns = np.clip(turns - self.learning_rate / (step + epoch.steps_in_all / 100) ** 0.602 * slope, *bounds)
        state["angles"] = math.tau * turns


@dataclass(frozen=True)
class Rotosolve(Optimiser):
    """Fit a sinusoid to each angle in turn, and jump to its lowest point.

    Normalising makes the loss only roughly sinusoidal, so the best of the points tried is kept.
    """

    name = "rotosolve"

    def evaluations_per_step(self, slots: int) -> int:
        return 4 * slots

    def run_epoch(self, objective: Objective, state: State, epoch: Epoch) -> None:
        angles = state["angles"].copy()
        problem = objective.problem
        for batch in epoch.batches:
            users: dict[range, list[int]] = {}
            for row in batch:
                for box in dict.fromkeys(problem.sentences[row].ir.boxes):
                    users.setdefault(problem.vocabulary.slots.get(box, range(0)), []).append(row)
            # Only the sentences that hold a word can feel its angles.
            for slots, rows in users.items():
                for slot in slots:
                    self._solve(objective, angles, slot, np.array(rows))
        state["angles"] = angles

    def _solve(self, objective: Objective, angles: Floats, slot: int, rows: Indices) -> None:
        start = angles[slot]

        def tried(shift: float) -> tuple[float, float]:
            angles[slot] = start + shift
            return objective(angles, rows), shift

        here, above, below = tried(0.0), tried(math.pi / 2), tried(-math.pi / 2)
        jump = tried(-math.pi / 2 - math.atan2(2 * here[0] - above[0] - below[0], above[0] - below[0]))
        angles[slot] = start + min(here, above, below, jump)[1]


@dataclass(frozen=True)
class NelderMead(Optimiser):
    """SciPy's adaptive simplex search. A step measures the simplex afresh, then moves it."""

    name = "nelder-mead"
    max_slots: ClassVar[int] = 5000

    def evaluations_per_step(self, slots: int) -> int:
        return 4 * (slots + 1)

    def run_epoch(self, objective: Objective, state: State, epoch: Epoch) -> None:
        angles = state["angles"]
        if len(angles) > self.max_slots:
            raise LimitError(f"nelder-mead takes at most {self.max_slots:,} angles, and there are {len(angles):,}")
        from scipy.optimize import minimize

        simplex = state["simplex"] if "simplex" in state else np.vstack([angles, angles + np.eye(len(angles))])
        for batch in epoch.batches:
            options = {"initial_simplex": simplex, "maxfev": self.evaluations_per_step(len(angles)), "adaptive": True}
            simplex = minimize(objective, simplex[0], (batch,), "Nelder-Mead", options=options).final_simplex[0]
        state.update(angles=simplex[0].copy(), simplex=simplex)
