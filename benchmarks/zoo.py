"""One epoch of CNM against the same network with explicit density matrices: `python benchmarks/zoo.py`."""

import random
from dataclasses import dataclass
from time import process_time

import torch
from harness import compare, heading, workload

from qnlpc import Settings
from qnlpc.zoo.cnm import CNM, Measurements
from qnlpc.zoo.layers import Batch, traces, window_weights
from qnlpc.zoo.trainer import KindTrainer
from qnlpc.zoo.word_table import WordTable

# The authors' settings for TREC-QA.
SIZES = {"dimension": 50, "measurements": 100, "windows": (1, 2, 3, 4)}
QUESTIONS = 128


class ExplicitNetwork(Measurements):
    def features(self, batch: Batch) -> torch.Tensor:
        """Each step is one matrix product, so that the comparison is of the maths and not of the care taken."""
        amplitudes, log_weights = self.words(batch.words)
        states = batch.spread(amplitudes * torch.exp(1j * self.phases(batch.words)))
        basis = torch.complex(*self.basis().chunk(2, -1))
        projectors = torch.view_as_real(basis[:, :, None] * basis.conj()[:, None]).flatten(1)
        pooled = []
        for size in self.windows:
            windows = states.unfold(1, min(size, states.shape[1]), 1)
            rho = (windows * window_weights(batch, log_weights, size)[:, :, None]) @ windows.mH
            pooled.append((torch.view_as_real(rho).flatten(2) @ projectors.T).amax(1))
        return torch.stack(pooled, 1) * traces(batch, self.growth)[..., None]


@dataclass(frozen=True)
class Explicit(CNM):
    def network(self, table: WordTable, outcomes: int) -> Measurements:
        return ExplicitNetwork(self, table)


def epoch(kind: CNM, rows: list[tuple[str, str, int]]) -> tuple[float, float]:
    """The processor time of the first epoch, and its mean loss."""
    result = []

    def watch(records, total):
        start = process_time()
        for record in records:
            result.append((process_time() - start, record.train_loss))
            yield record

    trainer = KindTrainer(settings=Settings(epochs=1, holdout=0), kind=kind)
    trainer.fit(trainer.labelled(rows), watch=watch)
    return result[0]


torch.set_num_threads(1)
rng = random.Random(0)
questions = list(dict.fromkeys(" ".join(record["words"]) for record in workload("short")))[:QUESTIONS]
answers = [" ".join(record["words"]) for record in workload("varied")]
rows = [(question, answer, int(not i)) for question in questions for i, answer in enumerate(rng.sample(answers, 8))]
epoch(CNM(**SIZES), rows[:16])
(ours, our_loss), (theirs, their_loss) = epoch(CNM(**SIZES), rows), epoch(Explicit(**SIZES), rows)
assert abs(our_loss - their_loss) < 1e-2, "the two forms must train alike"
heading()
compare(f"CNM epoch, {len(rows):,} pairs", ours, "explicit density matrices", theirs)
