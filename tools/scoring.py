"""Judge a parser's whole diagrams against a treebank's."""

from typing import NamedTuple

from self_labelling import agrees
from treebanks import Sentence

from qnlpc.grammars.english import EnglishParser
from qnlpc.grammars.english.analysis import likeliest_supertags
from qnlpc.grammars.english.candidates import Candidate
from qnlpc.grammars.english.conversion import convert
from qnlpc.grammars.english.dependencies import ROOT, DependencyTree, is_mark
from qnlpc.grammars.lowering import to_pregroup


class Verdict(NamedTuple):
    sentence: Sentence
    found: Candidate
    is_right: bool

    @property
    def words(self) -> int:
        return sum(not is_mark(word.form) for word in self.sentence)


def _best(parser: EnglishParser, sentences: list[Sentence]) -> list[Candidate]:
    found = dict(parser.candidates([[word.form for word in sentence] for sentence in sentences]))
    return [found[line][0] for line in range(len(sentences))]


def _gold_tree(sentence: Sentence) -> DependencyTree | None:
    """None where a punctuation mark is a head, since the conversion has no place for that."""
    forms, _, tags, heads, labels, *_ = map(list, zip(*sentence))
    if any(is_mark(forms[word] if head == ROOT else forms[head]) for word, head in enumerate(heads)):
        return None
    labels = ["punct" if is_mark(f) else "discourse" if label == "punct" else label for f, label in zip(forms, labels)]
    return DependencyTree(forms, [tag or "NN" for tag in tags], heads, labels)


def against_trees(parser: EnglishParser, sentences: list[Sentence]) -> list[Verdict]:
    """A diagram is right if it is that of the gold tree, converted with the parser's own supertags."""
    trees = [(sentence, tree) for sentence in sentences if (tree := _gold_tree(sentence))]
    supertags = likeliest_supertags(parser.network, [tree for _, tree in trees])
    return [
        Verdict(sentence, found, to_pregroup(found.derivation) == to_pregroup(convert(tree, own)))
        for (sentence, tree), own, found in zip(trees, supertags, _best(parser, [sentence for sentence, _ in trees]))
    ]


def against_categories(parser: EnglishParser, sentences: list[Sentence]) -> list[Verdict]:
    """A diagram is right if every word has its gold type."""
    found = _best(parser, sentences)
    return [Verdict(sentence, each, agrees(sentence, each.derivation)) for sentence, each in zip(sentences, found)]
