"""Train both English parsers: python tools/train_parser.py --data TREEBANKS

The large parser comes first. It then labels plain text, from which the default learns as well as from the treebanks.
"""

import argparse
import gc
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import torch
from augmentation import restyled
from calibration import calibrate
from curriculum import LONGEST_SENTENCE, Curriculum, Mixture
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

DEFAULT = Shape(word=128, state=80, layers=3, arc=96, label=64, dropout=0.12)
DEFAULT_SCHEDULE = Schedule(epochs=61, batch_words=2000, peak_rate=4e-3, weight_decay=0.04, muon=True)
DEFAULT_MIXTURE = Mixture(embellished=0.2, fragments=1200, generated=14_000, pmb=8000, text=45_000, grafted=0.3)


class Training:
    """The data, and the stages in their order. `work` keeps each finished stage, so that a run can resume."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        self.ud, self.ud_held_out = read_ud_training(data)
        self.pmb, self.pmb_held_out = read_pmb(data)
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

    def _fit(self, model: Model, draw: Callable[[Random], list[Sentence]], schedule: Schedule) -> None:
        fit(model, draw, self.held_out, schedule, lambda: model.export(self.work / "latest.safetensors"))

    def large(self, output: Path) -> NoisyNetwork:
        torch.manual_seed(0)
        model = Model(self.inventory, front := EncoderFront(LARGE.word), LARGE)

        def train_head() -> None:
            random = Random(0)
            short = [sentence for sentence in self.ud if len(sentence) <= LONGEST_SENTENCE]
            fixed = [restyled(each, random) if random.random() < 0.5 else each for each in short] + self.pmb
            front.remember(list(map(shown, fixed + self.held_out)))
            self._fit(model, lambda _: fixed, HEAD_SCHEDULE)
            front.remembered = None

        def network(weights: Path) -> NoisyNetwork:
            return NoisyNetwork(weights, lambda sentences: [each.numpy() for each in front.encode(sentences)])

        self.pmb = with_gold_types(network(self._stage("head", model, train_head)), self.pmb)
        model.shape = LARGE._replace(dropout=ADAPTER_DROPOUT)
        curriculum = Curriculum(ADAPTER_MIXTURE, self.ud, self.pmb, [], self.known)
        weights = self._stage("adapter", model, lambda: self._fit(model, curriculum.draw, ADAPTER_SCHEDULE))
        output.write_bytes(weights.read_bytes())
        return network(weights)

    def default(self, teacher: NoisyNetwork, output: Path) -> None:
        torch.manual_seed(0)
        model = Model(self.inventory, PieceFront(DEFAULT.word), DEFAULT)

        def train() -> None:
            pmb = [each for each in self.pmb if each[0].head is not None]
            pmb += with_gold_types(teacher, [each for each in self.pmb if each[0].head is None])
            text = labelled_by(teacher, read_text(self.data, self.pmb + self.pmb_held_out))
            curriculum = Curriculum(DEFAULT_MIXTURE, labelled_by(teacher, self.ud), pmb, text, self.known)
            self._fit(model, curriculum.draw, DEFAULT_SCHEDULE)

        output.write_bytes(self._stage("default", model, train).read_bytes())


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
        training.default(training.large(options.output / LARGE_WEIGHTS.name), options.output / WEIGHTS.name)
    calibrate(options.output, training.ud_held_out, training.pmb_held_out)


if __name__ == "__main__":
    main()
