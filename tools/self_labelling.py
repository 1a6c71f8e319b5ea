"""Find dependency trees for PMB sentences, which come with CCG categories only.

The parser is run again and again with more and more noise, and the first tree whose conversion gives
every word its gold type is kept. These model-labelled trees teach questions and short statements.
"""

import re
from functools import cache
from pathlib import Path

import numpy as np
from treebanks import Sentence, Word

from qnlpc.grammars.english.analysis import analyse
from qnlpc.grammars.english.conversion import convert
from qnlpc.grammars.english.dependencies import ROOT, DependencyTree, is_mark
from qnlpc.grammars.english.network import Encoding, Floats, Indices, ParserNetwork
from qnlpc.grammars.english.restructuring import AUXILIARIES, VERB_TAGS
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.ir.categories import category
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.types import Type

TEMPERATURES = [0.0, *np.linspace(0.5, 2.0, 120)]
_CLAUSAL = ("root", "conj", "parataxis", "ccomp", "csubj", "advcl", "acl", "acl:relcl")


class NoisyNetwork(ParserNetwork):
    """Gumbel noise turns each choice of the best into a draw at the given temperature."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.temperature, self.random = 0.0, np.random.default_rng(0)

    def _shaken(self, scores: Floats, share: float = 1.0) -> Floats:
        return scores + (share * self.temperature * self.random.gumbel(size=scores.shape)).astype(np.float32)

    def head_scores(self, encoding: Encoding, places: Indices) -> Floats:
        return self._shaken(super().head_scores(encoding, places))

    def label_scores(self, encoding: Encoding, places: Indices, heads: Indices) -> Floats:
        return self._shaken(super().label_scores(encoding, places, heads), 0.6)


@cache
def _acceptable_types(supertag: str | None, has_relational_noun: bool) -> set[Type] | None:
    """The types that agree with a PMB category once its own conventions are undone; None for any."""
    if supertag is None or supertag in ("pr", "conj") or not re.match(r"\(*(n|np|s|pp)\b", supertag):
        return None
    plain = re.sub(r"\b(np?)/pp", r"\1", re.sub(r":\w+|/pr\b", "", supertag))
    spellings = [plain, r"(np\np)/np"] if plain == "pp/np" and has_relational_noun else [plain]
    return {category(spelling).type for spelling in spellings}


def _corrected(tag: str, word: Word) -> str:
    """Bring a predicted part of speech into line with the word's gold category."""
    verb_form = re.match(r"\(*s:(dcl|b|ng|pss|pt)\\np[\w:]*(\)/|$)|\(*s:(q)/", word.supertag or "")
    if verb_form:
        finite = "VBZ" if word.form.endswith("s") else "VBD" if word.form.endswith("ed") else "VBP"
        fitting = {"b": ["VB"], "ng": ["VBG"], "pss": ["VBN"], "pt": ["VBN"]}.get(
            verb_form[1], [finite, "VBZ", "VBD", "VBP", "MD"]
        )
    elif word.supertag in (r"s:adj\np", r"(s:adj\np)/pp") and tag.startswith("NN"):
        fitting = ["JJ"]
    elif word.supertag in ("n", "n/pp") and tag.startswith(("VB", "JJ", "RB")):
        fitting = ["NNS" if tag == "VBZ" else "NN"]
    else:
        return tag
    return tag if tag in fitting else fitting[0]


def _is_sensible(tree: DependencyTree) -> bool:
    """Noise can hit on the right types for the wrong reason, such as a preposition for a copula."""
    return all(
        tag in VERB_TAGS if label in AUXILIARIES else tag not in ("VBZ", "VBP", "VBD") or label in _CLAUSAL
        for tag, label in zip(tree.tags, tree.labels)
    )


def _agrees(sentence: Sentence, derivation: Derivation) -> bool:
    parse = to_pregroup(derivation)
    found = [type_ for word, type_ in zip(parse.words, parse.types) if not is_mark(word)]
    is_relational = any(re.search(r"\bnp?/pp", word.supertag or "") for word in sentence)
    wanted = [_acceptable_types(word.supertag, is_relational) for word in sentence if not is_mark(word.form)]
    return not derivation.glued and all(types is None or type_ in types for type_, types in zip(found, wanted))


def with_trees(sentences: list[Sentence], weights: Path) -> list[Sentence]:
    """Return the sentences in order, with a tree wherever one was found."""
    network, labelled = NoisyNetwork(weights), sentences.copy()
    waiting = list(range(len(sentences)))
    for network.temperature in TEMPERATURES:
        analyses = analyse(network, [[word.form for word in sentences[index]] for index in waiting])
        unsolved = []
        for index, (tree, _, _) in zip(waiting, analyses):
            sentence = sentences[index]
            if tree.labels.count("root") != 1:
                continue
            tree.tags[:] = map(_corrected, tree.tags, sentence)
            if not (_is_sensible(tree) and _agrees(sentence, convert(tree, [w.supertag or "" for w in sentence]))):
                unsolved.append(index)
                continue
            root = tree.labels.index("root")
            labelled[index] = [
                word._replace(tag=tag, head=root if head == ROOT and label == "punct" else head, label=label)
                for word, tag, head, label in zip(sentence, tree.tags, tree.heads, tree.labels)
            ]
        waiting = unsolved
    return labelled
