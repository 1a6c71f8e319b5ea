"""The epochs of a neural kind, with a state from which they resume exactly."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from qnlpc.ir.errors import InputError
from qnlpc.model.container import Arrays
from qnlpc.training.journal import Record
from qnlpc.zoo.layers import Tensor, nn, torch


class Descent:
    """Adam, and sparse Adam for each word's own weights. `best_weights` are those after the `best` epoch."""

    def __init__(self, network: nn.Module, rate: float, word_rate: float, seed: int) -> None:
        self.network, self.rng = network, np.random.default_rng(seed)
        own = [layer.weight for layer in network.modules() if isinstance(layer, nn.Embedding)]
        shared = [weight for weight in network.parameters() if not any(weight is other for other in own)]
        self.optimisers: list[Any] = [torch.optim.Adam(shared, rate, fused=True)]
        for weight in own:
            weight.requires_grad_(word_rate > 0)
        if own and word_rate:
            self.optimisers.append(torch.optim.SparseAdam(own, rate * word_rate))
        self.done = 0
        self.best = Record(1, 0, math.nan)
        self.best_weights: dict[str, Tensor] = {}

    def epochs(
        self,
        most: int,
        patience: int,
        losses: Callable[[np.random.Generator], Iterable[Tensor]],
        merit: Callable[[], float],
    ) -> Iterator[Record]:
        """`losses` gives the loss of each batch of an epoch. With a `merit` of NaN, the last epoch is the best."""
        while self.done < most and not 0 < patience <= self.done - self.best.epoch:
            self.network.train()
            loss = float(np.mean([self._step(loss) for loss in losses(self.rng)]))
            self.network.eval()
            record = Record(1, self.done + 1, loss, dev_score=merit())
            if self._remember(record):
                self.best_weights = deepcopy(self.network.state_dict())
            yield record

    def snapshot(self) -> Arrays:
        groups = {"network": self.network.state_dict(), "best": self.best_weights}
        for number, optimiser in enumerate(self.optimisers):
            groups |= {f"adam/{number}/{weight}": state for weight, state in optimiser.state_dict()["state"].items()}
        numpy_state = np.frombuffer(json.dumps(self.rng.bit_generator.state).encode(), np.uint8)
        groups["random"] = {"torch": torch.get_rng_state(), "numpy": numpy_state}
        return {f"{group}/{name}": np.asarray(value) for group, some in groups.items() for name, value in some.items()}

    def restore(self, history: Iterable[Record], snapshot: Arrays) -> None:
        for record in history:
            self._remember(record)
        groups: dict[str, dict[str, Any]] = defaultdict(dict)
        for path, array in snapshot.items():
            group, _, name = path.rpartition("/")
            groups[group][name] = int(array.item()) if name == "step" else torch.tensor(array)
        self.network.load_state_dict(groups["network"])
        self.best_weights = groups["best"]
        for number, optimiser in enumerate(self.optimisers):
            prefix = f"adam/{number}/"
            state = {int(group.removeprefix(prefix)): groups[group] for group in groups if group.startswith(prefix)}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        torch.set_rng_state(groups["random"]["torch"])
        self.rng.bit_generator.state = json.loads(snapshot["random/numpy"].tobytes())

    def _step(self, loss: Tensor) -> float:
        value = loss.item()
        if not math.isfinite(value):
            raise InputError(f"training diverged in epoch {self.done + 1}; lower --learning-rate")
        self.network.zero_grad()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
        return value

    def _remember(self, record: Record) -> bool:
        """Whether this epoch is the best so far."""
        self.done = record.epoch
        better = math.isnan(self.best.dev_score) or record.dev_score > self.best.dev_score
        if better:
            self.best = record
        return better
