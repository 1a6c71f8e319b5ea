"""Print the accuracies of docs/parser.md: python tools/score_parser.py --data TREEBANKS [--parser NAME]"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from scoring import Verdict, against_trees
from sklearn.metrics import precision_recall_curve
from treebanks import UD_DEV, read_ud

from qnlpc.grammars.english import EnglishParser
from qnlpc.grammars.english.dependencies import is_mark
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.grammars.parsers import PARSERS
from qnlpc.grammars.tokeniser import split_words
from qnlpc.ir.categories import category
from qnlpc.ir.derivation import DOUBTFUL_BELOW

CONSTRUCTIONS = Path(__file__).with_name("construction_checks.txt")
LENGTHS = [(1, 5), (6, 10), (11, 20), (21, 30), (31, 200)]


def share(outcomes: Iterable[bool]) -> str:
    outcomes = list(outcomes)
    return f"{fmean(outcomes or [0]):.1%} of {len(outcomes):,}"


def misparsed_constructions(parser: EnglishParser) -> tuple[list[str], int]:
    """The sentences in which some word has another type than the listed one, and how many are listed."""
    lines = [line for line in CONSTRUCTIONS.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]
    types = {name: category(spelling).type for name, spelling in (line.split(" = ") for line in lines if " = " in line)}
    cases = [line.split("\t") for line in lines if "\t" in line]
    derivations = parser.parse([split_words(text) for text, _ in cases])
    wrong = [
        text
        for (text, names), derivation in zip(cases, derivations)
        if to_pregroup(derivation).types != tuple(types[name] for name in names.split())
    ]
    return wrong, len(cases)


def print_arcs(verdicts: list[Verdict]) -> None:
    arcs = [
        (word.head == head, word.label == label)
        for sentence, found, _ in verdicts
        for word, head, label in zip(sentence, *found.analysis.tree[2:])
        if word.label != "punct" and not is_mark(word.form)
    ]
    print("Heads right:", share(head for head, _ in arcs))
    print("Heads and labels right:", share(map(all, arcs)))


def print_doubt(parser: EnglishParser, verdicts: list[Verdict]) -> None:
    judged = [
        (each.found.evidence().confidence(parser.calibration), each.is_right)
        for each in verdicts
        if 3 <= each.words <= 12
    ]
    print("Wrong diagrams of 3 to 12 words that are marked:", share(c < DOUBTFUL_BELOW for c, ok in judged if not ok))
    print("Marked ones that are wrong:", share(not ok for c, ok in judged if c < DOUBTFUL_BELOW))
    precision, recall, _ = precision_recall_curve([not ok for _, ok in judged], [-c for c, _ in judged])
    print(f"Wrong ones that some threshold marks, at 70% precision: {recall[precision >= 0.7].max():.1%}")
    judged = [(each.found.evidence().confidence(parser.calibration), each.is_right) for each in verdicts]
    for fifth in range(5):
        print(f"Right at a confidence from {fifth / 5}:", share(ok for c, ok in judged if min(4, int(5 * c)) == fifth))


def report(parser: EnglishParser, data: Path) -> None:
    verdicts = against_trees(parser, read_ud(data, UD_DEV))
    print_arcs(verdicts)
    for least, most in LENGTHS:
        print(f"Diagrams of {least} to {most} words:", share(v.is_right for v in verdicts if least <= v.words <= most))
    print_doubt(parser, verdicts)
    wrong, count = misparsed_constructions(parser)
    print(f"Constructions: {count - len(wrong)} of {count} right. Wrong:", *wrong, sep="\n  ")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument(
        "--data", type=Path, required=True, help="folder of treebanks, laid out as in docs/parser.md"
    )
    arguments.add_argument("--parser", choices=PARSERS.builtin, default="english")
    options = arguments.parse_args()
    report(PARSERS.load(options.parser)(), options.data)


if __name__ == "__main__":
    main()
