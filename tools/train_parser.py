"""Train both English parsers: python tools/train_parser.py --data TREEBANKS

The large parser comes first. It then labels plain text, from which the default learns as well as from the treebanks.
"""

import argparse
import gc
import re
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import torch
from augmentation import restyled
from calibration import calibrate
from curriculum import LONGEST_SENTENCE, Curriculum, Mixture
from distillation import Teacher, numbered
from encoder_front import EncoderFront
from fitting import Schedule, fit, shown
from model import Inventory, Model, Shape
from piece_front import PieceFront, bert_pieces
from safetensors.torch import load_file, save_file
from self_labelling import NoisyNetwork, labelled_by, with_gold_types
from treebanks import FILES, PMB_TEXT, Sentence, read_pmb, read_text, read_ud_training

from qnlpc.grammars.english.network import LARGE_WEIGHTS, WEIGHTS

LARGE = Shape(word=256, state=192, layers=2, arc=192, label=96, dropout=0.25)
HEAD_SCHEDULE = Schedule(epochs=14, batch_words=800, peak_rate=2e-3, weight_decay=0.05)
ADAPTER_DROPOUT = 0.15
ADAPTER_SCHEDULE = Schedule(epochs=2, batch_words=500, peak_rate=6e-4, weight_decay=0.02)
ADAPTER_MIXTURE = Mixture(embellished=0.12, fragments=800, generated=10_000, pmb=7500)
GOLD_SCHEDULE = Schedule(epochs=4, batch_words=700, peak_rate=7e-4, weight_decay=0.02)
GOLD_MIXTURE = Mixture(embellished=0.1, fragments=600, generated=7000, pmb=11_000)
POLISH_SCHEDULE = Schedule(epochs=6, batch_words=700, peak_rate=6e-4, weight_decay=0.02)
POLISH_MIXTURE = Mixture(embellished=0.1, fragments=200, generated=3000, pmb=15_000, ud=0.35)

DEFAULT = Shape(word=192, state=128, layers=4, arc=128, label=80, dropout=0.17)
DEFAULT_SCHEDULE = Schedule(epochs=80, batch_words=3000, peak_rate=3.5e-3, weight_decay=0.05, muon=True)
DEFAULT_MIXTURE = Mixture(embellished=0.2, fragments=1200, generated=12_000, pmb=7500, text=45_000, grafted=0.4)


class Training:
    """The data, and the stages in their order. `work` keeps each finished stage, so that a run can resume."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        self.ud, self.ud_held_out = read_ud_training(data)
        self.gold, self.silver, self.pmb_held_out = read_pmb(data)
        self.pmb = self.gold + self.silver
        self.held_out = self.ud_held_out + self.pmb_held_out
        self.inventory = Inventory(self._common("tag", 5), self._common("supertag", 15), self._common("label", 5))
        self.known = {*bert_pieces()[0], *re.findall(r"\b[a-z]+\b", (data / PMB_TEXT).read_text(encoding="utf-8"))}

    def _common(self, field: str, least: int) -> list[str]:
        counts = Counter(getattr(word, field) for sentence in self.ud + self.pmb for word in sentence)
        return sorted(name for name, count in counts.items() if name and count >= least)

    def _stage(self, name: str, model: Model, train: Callable[[], None]) -> Path:
        """Train, unless that was done before, and return a file of weights for the NumPy network."""
        if (kept := self.work / f"{name}-state.safetensors").exists():
            model.load_state_dict(load_file(kept))
        else:
            train()
            save_file(model.state_dict(), kept)
        model.export(weights := self.work / f"{name}.safetensors")
        return weights

    def _fit(
        self, model: Model, draw: Callable[[Random], list[Sentence]], schedule: Schedule, teacher: Teacher | None = None
    ) -> None:
        fit(model, draw, self.held_out, schedule, lambda: model.export(self.work / "latest.safetensors"), teacher)

    def _adapt(self, name: str, model: Model, pmb: list[Sentence], mixture: Mixture, schedule: Schedule) -> Path:
        def train() -> None:
            trees = with_gold_types(self._network(model), pmb, self.ud)
            curriculum = Curriculum(mixture, self.ud, trees, [], self.known)
            self._fit(model, curriculum.draw, schedule)

        return self._stage(name, model, train)

    def _network(self, large: Model) -> NoisyNetwork:
        """The large parser as it stands."""
        large.export(weights := self.work / "labeller.safetensors")
        return NoisyNetwork(weights, lambda sentences: [each.numpy() for each in large.front.encode(sentences)])

    def teacher(self) -> Model:
        torch.manual_seed(0)
        model = Model(self.inventory, front := EncoderFront(LARGE.word), LARGE)

        def train_head() -> None:
            random = Random(0)
            short = [sentence for sentence in self.ud if len(sentence) <= LONGEST_SENTENCE]
            fixed = [restyled(each, random) if random.random() < 0.5 else each for each in short] + self.pmb
            front.remember(list(map(shown, fixed + self.held_out)))
            self._fit(model, lambda _: fixed, HEAD_SCHEDULE)
            front.remembered = None

        self._stage("head", model, train_head)
        model.shape = LARGE._replace(dropout=ADAPTER_DROPOUT)
        self._adapt("adapter", model, self.pmb, ADAPTER_MIXTURE, ADAPTER_SCHEDULE)
        # The silver derivations follow other conventions, above all for prepositions, so they are left out from here.
        self._adapt("gold", model, self.gold, GOLD_MIXTURE, GOLD_SCHEDULE)
        return model

    def large(self, teacher: Model) -> Path:
        """Which prepositions a verb takes is learnt word by word, so the bank has most of the last stage."""
        return self._adapt("large", teacher, self.gold, POLISH_MIXTURE, POLISH_SCHEDULE)

    def default(self, teacher: Model) -> Path:
        torch.manual_seed(0)
        model = Model(self.inventory, PieceFront(DEFAULT.word), DEFAULT)

        def train() -> None:
            labeller = self._network(teacher)
            ud, ud_states = labelled_by(labeller, self.ud)
            text, text_states = labelled_by(labeller, read_text(self.data, self.gold + self.pmb_held_out))
            both, states = numbered(ud + text, ud_states + text_states)
            pmb = with_gold_types(labeller, self.gold, self.ud)
            curriculum = Curriculum(DEFAULT_MIXTURE, both[: len(ud)], pmb, both[len(ud) :], self.known)
            self._fit(model, curriculum.draw, DEFAULT_SCHEDULE, Teacher(teacher, states, 2 * DEFAULT.state))

        return self._stage("default", model, train)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of treebanks, laid out as in the manual")
    parser.add_argument("--output", type=Path, default=WEIGHTS.parent, help="a folder; default: the installed parser's")
    parser.add_argument("--work", type=Path, help="folder that keeps each finished stage, so that a run can resume")
    options = parser.parse_args()
    if missing := [name for name in FILES if not (options.data / name).is_file()]:
        parser.error(f"{options.data} lacks {', '.join(missing)}")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    gc.set_threshold(500_000)  # millions of words stay alive, and collections keep visiting them

    with TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        for folder in (work, options.output):
            folder.mkdir(parents=True, exist_ok=True)
        training = Training(options.data, work)
        teacher = training.teacher()
        shutil.copyfile(training.default(teacher), options.output / WEIGHTS.name)
        shutil.copyfile(training.large(teacher), options.output / LARGE_WEIGHTS.name)
    calibrate(options.output, training.ud_held_out, training.pmb_held_out)


if __name__ == "__main__":
    main()
