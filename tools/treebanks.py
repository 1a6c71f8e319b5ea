"""Read the parser's training data: UD English and the Parallel Meaning Bank (PMB)."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from qnlpc.grammars.english.dependencies import ROOT, DependencyTree, simplified
from qnlpc.grammars.tokeniser import split_words

UD_TRAIN = ("ud-ewt/en_ewt-ud-train.conllu", "ud-eslspok/en_eslspok-ud-train.conllu")
UD_DEV = "ud-ewt/en_ewt-ud-dev.conllu"
SILVER_PMB = "pmb-derivations/pmb-silver-en.parse.tags"
PMB_TEXT, ATIS = "pmb-text/en.txt", "ud-atis/en_atis-ud-train.conllu"
PMB, OLDER_PMB = "pmb4-gold/en/train.conll", "pmb-derivations/pmb-gold-en.tsv"
FILES = (*UD_TRAIN, UD_DEV, PMB, OLDER_PMB, SILVER_PMB, PMB_TEXT, ATIS)
EXCLUDED = Path(__file__).with_name("excluded_sentences.txt")

_SILVER_WORD = re.compile(r"\bt\((\S+), '((?:[^'\\]|\\.)*)', \[")


class Word(NamedTuple):
    """A word with whatever annotation its treebank has; the rest is None."""

    form: str
    lemma: str | None = None
    tag: str | None = None
    head: int | None = None
    label: str | None = None
    supertag: str | None = None
    row: int | None = None  # of the large parser's state for it


Sentence = list[Word]


def _rows(block: str) -> list[list[str]]:
    return [line.split("\t") for line in block.split("\n") if "\t" in line and line[0] != "#"]


def _blocks(path: Path) -> list[str]:
    return re.split(r"\n\s*\n", path.read_text(encoding="utf-8").strip())


def read_ud(data: Path, name: str) -> list[Sentence]:
    sentences = []
    for block in _blocks(data / name):
        rows = [row for row in _rows(block) if row[0].isdigit()]
        forms, lemmas, tags, labels = ([row[column] for row in rows] for column in (1, 2, 4, 7))
        tree = simplified(DependencyTree(forms, tags, [int(row[6]) - 1 for row in rows], labels))
        if tree.heads.count(ROOT) == 1:
            sentences.append([
                Word(form, None if lemma == "_" else lemma, None if tag == "_" else tag, head, label)
                for form, lemma, tag, head, label in zip(forms, lemmas, *tree[1:], strict=True)
            ])  # fmt: skip
    return sentences


def read_ud_training(data: Path) -> tuple[list[Sentence], list[Sentence]]:
    """Return sentences for training, and one run of 20 in every 25 for calibration."""
    sentences = [sentence for name in UD_TRAIN for sentence in read_ud(data, name)]
    training = [sentence for index, sentence in enumerate(sentences) if index // 20 % 25 != 12]
    return training, [sentence for index, sentence in enumerate(sentences) if index // 20 % 25 == 12]


def _pmb_sentence(tagged: list[tuple[str, str]]) -> Sentence:
    """Split the names that the PMB joins with `~`; only their last word keeps the category."""
    sentence = []
    for form, supertag in tagged:
        *leading, last = [part for part in form.split("~") if part] or [form]
        sentence += [Word(part) for part in leading] + [Word(last, supertag=supertag)]
    return [word for word in sentence if word.form != "ø"]


def sentence_key(sentence: Sentence) -> str:
    return re.sub(r"\W", "", "".join(word.form for word in sentence).lower())


@cache
def _excluded() -> frozenset[str]:
    return frozenset(" ".join(line for line in EXCLUDED.read_text("ascii").splitlines() if line[0] != "#").split())


def _is_excluded(key: str) -> bool:
    return f"{crc32(key.encode()):08x}" in _excluded()


def read_pmb(data: Path) -> tuple[list[Sentence], list[Sentence], list[Sentence]]:
    """Return distinct gold and silver sentences for training, and a tenth of the gold ones for calibration."""
    gold = [[(row[0], row[4]) for row in _rows(b)] for b in _blocks(data / PMB)]
    older = [[(row[1], row[5]) for row in _rows(block)] for block in _blocks(data / OLDER_PMB)]
    silver = [
        [(form.replace("\\", ""), supertag) for supertag, form in _SILVER_WORD.findall(block)]
        for block in _blocks(data / SILVER_PMB)
    ]
    checked: list[Sentence] = []
    unchecked: list[Sentence] = []
    held_out: list[Sentence] = []
    seen = set()
    for index, tagged in enumerate(gold + older + silver):
        sentence = _pmb_sentence(tagged)
        key = sentence_key(sentence)
        if key and key not in seen and not _is_excluded(key):
            seen.add(key)
            is_held_out = index < len(gold) and crc32(key.encode()) % 10 == 0
            (held_out if is_held_out else checked if index < len(gold) + len(older) else unchecked).append(sentence)
    return checked, unchecked, held_out


def read_text(data: Path, labelled: list[Sentence]) -> list[Sentence]:
    """Return unlabelled sentences, less those that are `labelled` or excluded.

    Labelling takes time, so only a quarter are kept of the shortest, and of ATIS's requests, which are much alike.
    """
    seen = set(map(sentence_key, labelled))
    lines = (data / PMB_TEXT).read_text(encoding="utf-8").splitlines()
    texts = [split_words(line) for number, line in enumerate(lines) if line.count(" ") >= 6 or number % 4 == 0]
    texts += [tuple(word.form for word in sentence) for sentence in read_ud(data, ATIS)[::4]]
    sentences = [[Word(form) for form in words] for words in texts if words]
    return [sentence for sentence in sentences if (key := sentence_key(sentence)) not in seen and not _is_excluded(key)]
