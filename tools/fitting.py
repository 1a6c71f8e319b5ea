"""Batch sentences, fit a network to them and score it."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from distillation import NO_ROW, Teacher
from model import Inventory, Model
from torch import Tensor
from treebanks import Sentence

from qnlpc.grammars.english.dependencies import ROOT
from qnlpc.grammars.english.features import as_shown

UNLABELLED = -100
_TASK_WEIGHTS = (1, 0.7, 0.5, 0.7)
_TAUGHT_SHARE = 0.7  # of a word's target, where the teacher has read it


class Schedule(NamedTuple):
    epochs: int
    batch_words: int
    peak_rate: float
    weight_decay: float
    muon: bool = False  # for the LSTM's matrices and the like, in place of AdamW


class Batch(NamedTuple):
    sentences: list[tuple[str, ...]]
    targets: Tensor  # heads, labels, tags, supertags and the teacher's rows, along the last axis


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
        for place, (_, _, tag, head, label, supertag, row) in enumerate(sentence[: len(words)]):
            if head is None or label == "punct" or head >= len(words):
                targets += UNLABELLED, UNLABELLED
            else:
                targets += place if head == ROOT else head, labels.get(label, UNLABELLED)
            targets += tags.get(tag, UNLABELLED), supertags.get(supertag, UNLABELLED), NO_ROW if row is None else row
    batches = []
    for length, (texts, targets) in by_length.items():
        table = torch.from_numpy(np.array(targets)).view(len(texts), length, -1)
        count = min(len(texts), max(1, round(len(texts) * length / size)))
        batches += [Batch(texts[first::count], table[first::count]) for first in range(count)]
    return random.sample(batches, len(batches))


def _loss(model: Model, batch: Batch, teacher: Teacher | None, imitation: float) -> Tensor:
    """The cross entropy of the four tasks, and `imitation` times the mismatch with the teacher's states."""
    *targets, rows = batch.targets.unbind(-1)
    heads = targets[0].clamp(min=0)
    with torch.autocast("cpu", torch.bfloat16):
        outputs = model.scores(states := model(batch.sentences), heads)
        taught = teacher.chances(rows, heads) if teacher else [torch.zeros(each.shape) for each in outputs]
        loss = imitation * teacher.mismatch(states, rows) if teacher else torch.zeros(())
    share = _TAUGHT_SHARE * (rows != NO_ROW)[..., None]
    for weight, scores, wanted, chances in zip(_TASK_WEIGHTS, outputs, targets, taught, strict=True):
        mixed = (share * chances).scatter_add_(-1, wanted.clamp(min=0)[..., None], 1 - share)
        loss = loss - weight * ((mixed * scores.float().log_softmax(-1)).sum(-1) * (wanted != UNLABELLED)).sum()
    return loss


@torch.no_grad()
def accuracies(model: Model, batches: list[Batch]) -> str:
    model.eval()
    right, total = np.zeros(4), np.zeros(4)
    for batch in batches:
        targets = batch.targets.unbind(-1)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = model.scores(model(batch.sentences), targets[0].clamp(min=0))
        for task, (scores, wanted) in enumerate(zip(outputs, targets)):
            right[task] += int((scores.argmax(-1) == wanted).sum())
            total[task] += int((wanted != UNLABELLED).sum())
    return "heads {:.2%}, labels {:.2%}, tags {:.2%}, supertags {:.2%}".format(*right / total)


def _optimisers(named: dict[str, Tensor], schedule: Schedule) -> list[torch.optim.Optimizer]:
    hidden = ("layers.", "roles.", "front.shrink.2.")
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
    teacher: Teacher | None = None,
) -> None:
    """Train with a rate that falls linearly to nothing."""
    random = Random(schedule.epochs)
    torch.manual_seed(schedule.epochs)
    checks = batches_of(held_out, model.inventory, schedule.batch_words, random)
    optimisers = _optimisers(
        dict([*model.named_parameters(), *(teacher.named_parameters() if teacher else ())]), schedule
    )
    step = 0
    for epoch in range(schedule.epochs):
        batches = batches_of(draw_epoch(random), model.inventory, schedule.batch_words, random)
        model.train()
        for index, batch in enumerate(batches):
            step += 1
            remaining = 1 - (epoch + index / len(batches)) / schedule.epochs
            (_loss(model, batch, teacher, imitation=remaining**2) / schedule.batch_words).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = schedule.peak_rate * min(step / 100, remaining)
                optimiser.step()
                optimiser.zero_grad()
        after_epoch()
        minutes = time.process_time() / 60
        print(f"epoch {epoch + 1}, {minutes:.1f} min: {accuracies(model, checks)}", file=sys.stderr)
