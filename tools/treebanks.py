"""Read the parser's training data: UD English and the Parallel Meaning Bank (PMB)."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from qnlpc.grammars.english.dependencies import ROOT, DependencyTree, simplified

UD_TRAIN = ("ud-ewt/en_ewt-ud-train.conllu", "ud-eslspok/en_eslspok-ud-train.conllu")
UD_DEV = "ud-ewt/en_ewt-ud-dev.conllu"
PMB, OLDER_PMB = "pmb4-gold/en/train.conll", "pmb-derivations/pmb-gold-en.tsv"
FILES = (*UD_TRAIN, UD_DEV, PMB, OLDER_PMB, "EXCLUDE.json")


class Word(NamedTuple):
    """A word with whatever annotation its treebank has; the rest is None."""

    form: str
    lemma: str | None = None
    tag: str | None = None
    head: int | None = None
    label: str | None = None
    supertag: str | None = None


Sentence = list[Word]


def _rows(block: str) -> list[list[str]]:
    return [line.split("\t") for line in block.split("\n") if "\t" in line and line[0] != "#"]


def _blocks(path: Path) -> list[str]:
    return re.split(r"\n\s*\n", path.read_text(encoding="utf-8").strip())


def _kept(data: Path, name: str) -> Iterator[str]:
    """Yield a file's sentences, less those that EXCLUDE.json lists."""
    reasons = json.loads((data / "EXCLUDE.json").read_text(encoding="utf-8")).get(name, {})
    excluded = {index for indices in reasons.values() for index in indices}
    return (block for index, block in enumerate(_blocks(data / name)) if index not in excluded)


def read_ud(data: Path, name: str) -> list[Sentence]:
    sentences = []
    for block in _kept(data, name):
        rows = [row for row in _rows(block) if row[0].isdigit()]
        forms, lemmas, tags, labels = ([row[column] for row in rows] for column in (1, 2, 4, 7))
        tree = simplified(DependencyTree(forms, tags, [int(row[6]) - 1 for row in rows], labels))
        if tree.heads.count(ROOT) == 1:
            sentences.append([
                Word(form, None if lemma == "_" else lemma, None if tag == "_" else tag, head, label)
                for form, lemma, tag, head, label in zip(forms, lemmas, *tree[1:], strict=True)
            ])  # fmt: skip
    return sentences


def _pmb_sentence(tagged: list[tuple[str, str]]) -> Sentence:
    """Split the names that the PMB joins with `~`; only their last word keeps the category."""
    sentence = []
    for form, supertag in tagged:
        *leading, last = [part for part in form.split("~") if part] or [form]
        sentence += [Word(part) for part in leading] + [Word(last, supertag=supertag)]
    return [word for word in sentence if word.form != "ø"]


def sentence_key(sentence: Sentence) -> str:
    return re.sub(r"\W", "", "".join(word.form for word in sentence).lower())


def read_pmb(data: Path) -> tuple[list[Sentence], list[Sentence]]:
    """Return distinct sentences for training, and a tenth of the gold ones for choosing a model."""
    gold = [[(row[0], row[4]) for row in _rows(b)] for b in _kept(data, PMB)]
    older = [[(row[1], row[5]) for row in _rows(block)] for block in _kept(data, OLDER_PMB)]
    training: list[Sentence] = []
    held_out: list[Sentence] = []
    seen = set()
    for index, tagged in enumerate(gold + older):
        sentence = _pmb_sentence(tagged)
        key = sentence_key(sentence)
        if key and key not in seen:
            seen.add(key)
            is_held_out = index < len(gold) and crc32(key.encode()) % 10 == 0
            (held_out if is_held_out else training).append(sentence)
    return training, held_out
