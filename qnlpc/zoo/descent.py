"""The epochs of a neural kind."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.model.container import Arrays
from qnlpc.training.loop import Learner
from qnlpc.zoo.layers import Tensor, nn, torch


@dataclass
class NetworkLearner(Learner):
    """Adam, and sparse Adam for each word's own weights.

    `paces` multiplies the `rate` of the weights that it names, and `cooling` multiplies all rates after each epoch.
    `losses` gives the loss of each batch of an epoch, and `dev_figures` the rest of its record. `run` is the identity.
    """

    network: nn.Module
    rate: float
    word_rate: float
    paces: Mapping[str, float]
    cooling: float
    losses: Callable[[np.random.Generator], Iterable[Tensor]]
    dev_figures: Callable[[], dict[str, float]]
    run: Iterable[object]

    def __post_init__(self) -> None:
        own = [layer.weight for layer in self.network.modules() if isinstance(layer, nn.Embedding)]
        shared = defaultdict(list)
        for name, weight in self.network.named_parameters():
            if not any(weight is other for other in own):
                shared[self.paces.get(name, 1)].append(weight)
        groups = [{"params": weights, "pace": pace} for pace, weights in shared.items()]
        self.optimisers: list[torch.optim.Optimizer] = [torch.optim.Adam(groups, fused=True)]
        for table in own:
            table.requires_grad_(self.word_rate > 0)
        if own and self.word_rate:
            self.optimisers.append(torch.optim.SparseAdam([{"params": own, "pace": self.word_rate}]))

    def begin(self, random: np.random.Generator) -> None:
        """The network comes with its first weights."""

    def run_epoch(self, epoch: int, random: np.random.Generator) -> dict[str, float]:
        torch.manual_seed(int(random.integers(1 << 62)))
        self.network.train()
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.rate * group["pace"] * self.cooling ** (epoch - 1)
        values = []
        for loss in self.losses(random):
            values.append(loss.item())
            if not math.isfinite(values[-1]):
                return {"train_loss": math.nan}
            self.network.zero_grad()
            loss.backward()
            for optimiser in self.optimisers:
                optimiser.step()
        self.network.eval()
        return {"train_loss": float(np.mean(values)), **self.dev_figures()}

    def identity(self) -> Iterable[object]:
        return self.run

    def weights(self) -> Arrays:
        return {f"network.{name}": tensor.numpy() for name, tensor in self.network.state_dict().items()}

    @property
    def state(self) -> dict[str, NDArray[Any]]:
        arrays = dict(self.weights())
        for number, optimiser in enumerate(self.optimisers):
            for weight, moments in optimiser.state_dict()["state"].items():
                arrays |= {f"{number}/{weight}/{name}": np.asarray(value) for name, value in moments.items()}
        return arrays

    @state.setter
    def state(self, arrays: dict[str, NDArray[Any]]) -> None:
        load_weights(self.network, arrays)
        for number, optimiser in enumerate(self.optimisers):
            moments: dict[int, dict[str, Tensor | int]] = {}
            for path in filter(lambda path: path.startswith(f"{number}/"), arrays):
                _, weight, name = path.split("/")
                value = int(arrays[path].item()) if name == "step" else torch.tensor(arrays[path])
                moments.setdefault(int(weight), {})[name] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})


def load_weights(network: nn.Module, arrays: Arrays) -> None:
    network.load_state_dict({name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()})
