"""Model-labelled trees: for PMB sentences, which come with CCG categories only, and for plain text.

For a PMB sentence, the parser's choices are shaken by more and more noise, and the first tree whose conversion gives
every word its gold type is kept. These trees teach questions and short statements.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from treebanks import Sentence, Word

from qnlpc.grammars.english.analysis import Analyser, Analysis, Search, batches
from qnlpc.grammars.english.conversion import convert
from qnlpc.grammars.english.dependencies import DependencyTree, is_mark
from qnlpc.grammars.english.layers.stack import Bytes
from qnlpc.grammars.english.network import ContextNetwork, Encoding, Floats, Indices
from qnlpc.grammars.english.restructuring import AUXILIARIES, VERB_TAGS
from qnlpc.grammars.english.supertags import acceptable_types
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.ir.derivation import Derivation

TEMPERATURES = [0.0, *np.linspace(0.5, 2.0, 7)]
_SEARCH = Search(changes=8, main_verbs=1, margin=14.0)
_CLAUSAL = ("root", "conj", "parataxis", "ccomp", "csubj", "advcl", "acl", "acl:relcl")


class NoisyNetwork(ContextNetwork):
    """Gumbel noise turns each choice of the best into a draw at the given temperature."""

    temperature, random = 0.0, np.random.default_rng(0)

    def _shaken(self, scores: Floats, share: float = 1.0) -> Floats:
        if not self.temperature:
            return scores
        return scores + (share * self.temperature * self.random.gumbel(size=scores.shape)).astype(np.float32)

    def head_scores(self, encoding: Encoding, places: Indices) -> Floats:
        return self._shaken(super().head_scores(encoding, places))

    def label_scores(self, encoding: Encoding, places: Indices, heads: Indices) -> Floats:
        return self._shaken(super().label_scores(encoding, places, heads), 0.6)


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


def _unusual_labels(treebank: list[Sentence]) -> Callable[[str, str], bool]:
    """A test of whether a common word hardly ever has a label, as `not` is hardly ever a conjunction."""
    uses = Counter((word.form.lower(), word.label) for sentence in treebank for word in sentence)
    totals = Counter(word.form.lower() for sentence in treebank for word in sentence)
    return lambda form, label: totals[form] >= 150 and uses[form, label] < min(10, totals[form] / 100)


def _is_sensible(tree: DependencyTree, is_unusual: Callable[[str, str], bool]) -> bool:
    """Noise can hit on the right types for the wrong reason, such as a preposition for a copula."""
    if any(label != "punct" and is_unusual(word.lower(), label) for word, label in zip(tree.words, tree.labels)):
        return False
    return all(
        tag in VERB_TAGS if label in AUXILIARIES else tag not in ("VBZ", "VBP", "VBD") or label in _CLAUSAL
        for tag, label in zip(tree.tags, tree.labels)
    )


def agrees(sentence: Sentence, derivation: Derivation) -> bool:
    """Whether a derivation gives every word of a PMB sentence its gold type."""
    parse = to_pregroup(derivation)
    found = [type_ for word, type_ in zip(parse.words, parse.types) if not is_mark(word)]
    is_relational = any(re.search(r"\bnp?/pp", word.supertag or "") for word in sentence)
    wanted = [acceptable_types(w.supertag or "", after_noun=is_relational) for w in sentence if not is_mark(w.form)]
    return not derivation.glued and all(types is None or type_ in types for type_, types in zip(found, wanted))


def _with_tree(sentence: Sentence, tree: DependencyTree) -> Sentence:
    root = tree.labels.index("root")
    return [
        word._replace(tag=tag or None, head=root if label == "punct" else head, label=label)
        for word, tag, head, label in zip(sentence, tree.tags, tree.heads, tree.labels)
    ]


def _fitting(sentence: Sentence, analyses: list[Analysis], is_unusual: Callable[[str, str], bool]) -> Sentence | None:
    for tree, *_ in sorted(analyses, key=lambda analysis: -sum(analysis.scores)):
        tree.tags[:] = map(_corrected, tree.tags, sentence)
        is_sound = tree.labels.count("root") == 1 and _is_sensible(tree, is_unusual)
        if is_sound and agrees(sentence, convert(tree, [word.supertag or "" for word in sentence])):
            return _with_tree(sentence, tree)
    return None


def _analysers(network: ContextNetwork, sentences: list[Sentence]) -> Iterator[tuple[list[int], Analyser]]:
    lines = [[word.form for word in sentence] for sentence in sentences]
    return ((batch, Analyser(network, [lines[index] for index in batch])) for batch in batches(lines))


def with_gold_types(network: NoisyNetwork, sentences: list[Sentence], treebank: list[Sentence]) -> list[Sentence]:
    """Return PMB sentences in order, with a tree wherever one was found that the `treebank` makes plausible."""
    labelled, is_unusual = sentences.copy(), _unusual_labels(treebank)
    for batch, analyser in _analysers(network, sentences):
        waiting = {line: [analyser.best(line)] for line in range(len(batch))}
        for network.temperature in [*TEMPERATURES, 0.0]:
            found = {line: _fitting(sentences[batch[line]], analyses, is_unusual) for line, analyses in waiting.items()}
            for line, sentence in found.items():
                labelled[batch[line]] = sentence or sentences[batch[line]]
            waiting = analyser.rivals({line: _SEARCH for line, sentence in found.items() if not sentence})
    return labelled


def labelled_by(network: ContextNetwork, sentences: list[Sentence]) -> tuple[list[Sentence], list[Bytes]]:
    """Give single sentences of whole words the network's supertags, and its trees where they have none.

    Each sentence's states are returned too.
    """
    labelled, states = [], []
    for batch, analyser in _analysers(network, sentences):
        best = analyser.encoding.supertag_scores.argmax(1)
        for line, index in enumerate(batch):
            if not (rows := analyser.rows(line)):
                continue
            sentence, supertags = sentences[index], iter(best[rows])
            if sentence[0].head is None:
                sentence = _with_tree(sentence, analyser.best(line).tree)
            labelled.append([
                word if is_mark(word.form) else word._replace(supertag=network.supertags[next(supertags)])
                for word in sentence
            ])  # fmt: skip
            start = rows[0] - [is_mark(word.form) for word in sentence].index(False)
            states.append(analyser.encoding.states[start : rows[-1] + 1].copy())
    return labelled, states
