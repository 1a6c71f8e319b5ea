"""The parsers' network in torch. `qnlpc.grammars.english.network` runs the same one without it."""

import json
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from qnlpc.grammars.english.layers.stack import INPUT_SHRINKAGE, OUTPUT_BLOCK

LONGEST_DISTANCE = 24
_LSTM_PARTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
_WAYS = ("", "_reverse")
_MASK_POOL = 1 << 23


class Inventory(NamedTuple):
    """The names of the network's outputs, in the order of their rows."""

    tags: list[str]
    supertags: list[str]
    labels: list[str]


class Shape(NamedTuple):
    """The widths of the network's parts, its depth and its dropout."""

    word: int
    state: int
    layers: int
    arc: int
    label: int
    dropout: float


@cache
def _masks(rate: float, dtype: torch.dtype) -> Tensor:
    return ((torch.rand(_MASK_POOL) >= rate) / (1 - rate)).to(dtype)


def dropped(values: Tensor, rate: float, is_training: bool) -> Tensor:
    """Dropout with masks cut from one pool, because drawing them afresh takes a third of a step."""
    if not is_training:
        return values
    size = math.prod(values.shape)
    start = int(torch.randint(_MASK_POOL - size, ()))
    return values * _masks(rate, values.dtype)[start : start + size].view(values.shape)


def quantised(name: str, rows: Tensor) -> dict[str, Tensor]:
    """A matrix as bytes, with the size of a step for each row."""
    scale = rows.abs().amax(-1).clamp(min=1e-12) / 127
    return {f"{name}.weight": (rows / scale[..., None]).round().to(torch.int8), f"{name}.scale": scale}


class Front(nn.Module):
    """Turns sentences of one length into [sentence, word, feature] vectors."""

    def exported(self) -> tuple[dict[str, Tensor], dict[str, object]]:
        """Its tensors and its description, as the NumPy network reads them."""
        raise NotImplementedError


class Model(nn.Module):
    """A BiLSTM that scores each word's head, label, part of speech and PMB category."""

    def __init__(self, inventory: Inventory, front: Front, shape: Shape) -> None:
        super().__init__()
        self.inventory, self.front, self.shape = inventory, front, shape
        self.layers = nn.ModuleList(
            nn.LSTM(2 * shape.state if depth else shape.word, shape.state, bidirectional=True)
            for depth in range(shape.layers)
        )
        self.roles = nn.Linear(2 * shape.state, 2 * shape.arc + 2 * shape.label)
        self.query = nn.Linear(shape.arc, shape.arc + 1)
        self.distances = nn.Parameter(torch.zeros(2 * LONGEST_DISTANCE + 1))
        self.labels = nn.Linear(shape.label, len(inventory.labels))
        self.tags = nn.Linear(2 * shape.state, len(inventory.tags))
        self.supertags = nn.Linear(2 * shape.state, len(inventory.supertags))

    def _drop(self, values: Tensor, share: float = 1.0) -> Tensor:
        return dropped(values, share * self.shape.dropout, self.training)

    def forward(self, sentences: list[tuple[str, ...]]) -> Tensor:
        """The [sentence, word, feature] states of sentences of one length."""
        states = self.front(sentences).transpose(0, 1).contiguous()
        for depth, layer in enumerate(self.layers):
            outputs, _ = layer(self._drop(states))
            states = states + outputs if depth else outputs
        return self._drop(states.transpose(0, 1).contiguous())

    def scores(self, states: Tensor, heads: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Score heads, labels, tags and supertags. The root is its own head; labels are for `heads`."""
        arc, label = self.shape.arc, self.shape.label
        dependent, governor, label_own, label_head = self.roles(states).split([arc, arc, label, label], -1)
        query = self.query(self._drop(dependent.relu(), 0.6))
        places = torch.arange(heads.shape[1])
        offsets = places[None, :] - places[:, None]
        arcs = query[..., :-1] @ self._drop(governor.relu(), 0.6).transpose(1, 2)
        arcs = torch.where(offsets == 0, query[..., -1:], arcs)
        arcs = arcs + self.distances[offsets.clamp(-LONGEST_DISTANCE, LONGEST_DISTANCE) + LONGEST_DISTANCE]
        of_head = label_head.gather(1, heads[..., None].expand_as(label_head))
        labels = self.labels((label_own + of_head).relu())
        return arcs, labels, self.tags(states), self.supertags(states)

    @torch.no_grad()
    def export(self, path: Path) -> None:
        """Write the weights as the NumPy network reads them."""
        tensors, about = self.front.exported()
        tensors["distances"] = self.distances
        for name in ("query", "labels"):
            linear = getattr(self, name)
            tensors |= {f"{name}.weight": linear.weight.T, f"{name}.bias": linear.bias}
        tensors = {name: tensor.half() if "pieces" not in name else tensor for name, tensor in tensors.items()}
        for depth, layer in enumerate(self.layers):
            x, h, a, b = (torch.stack([getattr(layer, f"{part}_l0{way}") for way in _WAYS]) for part in _LSTM_PARTS)
            tensors |= quantised(f"lstm{depth}", torch.cat([x if depth else x * INPUT_SHRINKAGE, h], 2)) | {
                f"lstm{depth}.bias": a + b
            }
        top = torch.cat(
            [torch.column_stack([each.weight, each.bias]) for each in (self.roles, self.tags, self.supertags)]
        )
        top = nn.functional.pad(top, (0, 0, 0, -len(top) % OUTPUT_BLOCK))
        tensors |= quantised("top", top[:, :-1]) | {"top.bias": top[:, -1]}
        about = {"licence": "CC-BY-SA-4.0", "layers": len(self.layers), **self.inventory._asdict(), **about}
        save_file(
            {name: tensor.detach().contiguous() for name, tensor in tensors.items()},
            path,
            {"about": json.dumps(about, separators=(",", ":"))},
        )
