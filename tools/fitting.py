"""Batch sentences, fit a network to them and score it."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from model import Inventory, Model
from torch import Tensor
from treebanks import Sentence

from qnlpc.grammars.english.dependencies import ROOT
from qnlpc.grammars.english.features import as_shown

UNLABELLED = -100
_TASK_WEIGHTS = (1, 0.7, 0.5, 0.7)


class Schedule(NamedTuple):
    epochs: int
    batch_words: int
    peak_rate: float
    weight_decay: float
    muon: bool = False  # for the LSTM's matrices and the like, in place of AdamW


class Batch(NamedTuple):
    sentences: list[tuple[str, ...]]
    targets: Tensor  # heads, labels, tags and supertags, along the last axis


def shown(sentence: Sentence) -> tuple[str, ...]:
    return tuple(as_shown([word.form for word in sentence]))


def batches_of(sentences: list[Sentence], inventory: Inventory, size: int, random: Random) -> list[Batch]:
    """Group sentences of equal length, which need no padding."""
    tags, supertags, labels = ({name: row for row, name in enumerate(names)} for names in inventory)
    by_length: dict[int, tuple[list[tuple[str, ...]], list[int]]] = defaultdict(lambda: ([], []))
    for sentence in random.sample(sentences, len(sentences)):
        words = shown(sentence)
        texts, targets = by_length[len(words)]
        texts.append(words)
        for place, (_, _, tag, head, label, supertag) in enumerate(sentence[: len(words)]):
            if head is None or label == "punct" or head >= len(words):
                targets += UNLABELLED, UNLABELLED
            else:
                targets += place if head == ROOT else head, labels.get(label, UNLABELLED)
            targets += tags.get(tag, UNLABELLED), supertags.get(supertag, UNLABELLED)
    batches = []
    for length, (texts, targets) in by_length.items():
        table = torch.from_numpy(np.array(targets)).view(len(texts), length, -1)
        count = min(len(texts), max(1, round(len(texts) * length / size)))
        batches += [Batch(texts[first::count], table[first::count]) for first in range(count)]
    return random.sample(batches, len(batches))


def _scores(model: Model, batch: Batch) -> list[tuple[Tensor, Tensor]]:
    with torch.autocast("cpu", torch.bfloat16):
        outputs = model(batch.sentences, batch.targets[..., 0].clamp(min=0))
    return [(out.flatten(0, 1).float(), batch.targets[..., k].flatten()) for k, out in enumerate(outputs)]


@torch.no_grad()
def accuracies(model: Model, batches: list[Batch]) -> str:
    model.eval()
    right, total = np.zeros(4), np.zeros(4)
    for batch in batches:
        for task, (scores, wanted) in enumerate(_scores(model, batch)):
            right[task] += int((scores.argmax(-1) == wanted).sum())
            total[task] += int((wanted != UNLABELLED).sum())
    return "heads {:.2%}, labels {:.2%}, tags {:.2%}, supertags {:.2%}".format(*right / total)


def _optimisers(model: Model, schedule: Schedule) -> list[torch.optim.Optimizer]:
    hidden = ("layers.", "roles.", "front.shrink.2.")
    named = dict(model.named_parameters())
    matrices = [
        named.pop(name) for name in list(named) if schedule.muon and name.startswith(hidden) and "weight" in name
    ]
    decay = schedule.weight_decay
    adam = torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=decay, fused=True)
    return (
        [adam, torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw")] if matrices else [adam]
    )


def fit(
    model: Model,
    draw_epoch: Callable[[Random], list[Sentence]],
    held_out: list[Sentence],
    schedule: Schedule,
    after_epoch: Callable[[], None],
) -> None:
    """Train with a rate that falls linearly to nothing."""
    random = Random(schedule.epochs)
    torch.manual_seed(schedule.epochs)
    checks = batches_of(held_out, model.inventory, schedule.batch_words, random)
    optimisers = _optimisers(model, schedule)
    step = 0
    for epoch in range(schedule.epochs):
        batches = batches_of(draw_epoch(random), model.inventory, schedule.batch_words, random)
        model.train()
        for index, batch in enumerate(batches):
            step += 1
            remaining = 1 - (epoch + index / len(batches)) / schedule.epochs
            losses = [
                weight * torch.nn.functional.cross_entropy(scores, wanted, reduction="sum")
                for weight, (scores, wanted) in zip(_TASK_WEIGHTS, _scores(model, batch), strict=True)
            ]
            model.zero_grad()
            (torch.stack(losses).sum() / schedule.batch_words).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = schedule.peak_rate * min(step / 100, remaining)
                optimiser.step()
        after_epoch()
        minutes = time.process_time() / 60
        print(f"epoch {epoch + 1}, {minutes:.1f} min: {accuracies(model, checks)}", file=sys.stderr)
