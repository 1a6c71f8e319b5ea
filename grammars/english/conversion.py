"""Convert a dependency tree to a CCG derivation in the manner of CCGbank.

Each head gathers its dependents from the inside out. Their order on either side is fixed; `levels`
decides which side goes next, and `attachment` makes the join.
"""

from collections.abc import Sequence

from qnlpc.grammars.english import levels
from qnlpc.grammars.english.attachment import Attacher
from qnlpc.grammars.english.dependencies import DependencyTree
from qnlpc.grammars.english.phrases import DECLARATIVE, Constituent, initial_category
from qnlpc.grammars.english.restructuring import Structure
from qnlpc.grammars.english.skeleton import Link, Skeleton
from qnlpc.ir.derivation import Derivation


def convert(tree: DependencyTree, supertags: Sequence[str] | None = None, *, glued: bool = False) -> Derivation:
    """Convert a projective tree, or several side by side, which are joined into one sentence.

    `supertags`, the words' likeliest categories in the Parallel Meaning Bank's spelling, settle
    what dependencies leave open, such as whether a verb's prepositional phrase is an argument.
    """
    return _Conversion(Structure(tree, supertags or [""] * len(tree.words))).run(glued)


class _Conversion:
    def __init__(self, structure: Structure) -> None:
        self.structure, self.labels, self.tags = structure, structure.labels, structure.tags
        self.skeleton = Skeleton(structure.words)
        self.attacher = Attacher(structure, self.skeleton)
        self.phrases: dict[int, Constituent] = {}

    def run(self, glued: bool) -> Derivation:
        structure = self.structure
        order = structure.roots.copy()
        for word in order:
            order += structure.before[word]
            order += structure.after[word]
        for word in reversed(order):
            self.phrases[word] = self._build(word)
        *earlier, whole = (self.phrases[root] for root in structure.roots)
        whole.leave_noun_level()
        for sentence in reversed(earlier):
            sentence.coerce(DECLARATIVE)
            whole.coerce(DECLARATIVE)
            self.attacher.conjoin(sentence, whole)
            whole = sentence
        whole.close_gap()
        return self.skeleton.derive(whole.node, whole.category, glued=glued or self.attacher.glued)

    def _build(self, head: int) -> Constituent:
        structure, labels, phrases = self.structure, self.labels, self.phrases
        before, after = structure.before[head], structure.after[head]
        phrase = Constituent(self.skeleton, head, initial_category(structure, head), structure.gaps.get(head))
        if not before and not after:
            return phrase
        if after and labels[after[0]] == "flat":
            after = self._join_name(phrase, after)
        if len(after) > 1:
            after = self._nest_conjuncts(head, after)
        waiting = len(before)
        for dependent in after:
            other = phrases[dependent]
            level = levels.on_the_right(structure, phrase, other, self.skeleton.first[other.node])
            while waiting and (left_level := levels.on_the_left(structure, head, before[waiting - 1])) <= level:
                waiting -= 1
                self.attacher.attach_left(phrase, phrases[before[waiting]], left_level)
            self.attacher.attach_right(phrase, other)
        for dependent in reversed(before[:waiting]):
            self.attacher.attach_left(phrase, phrases[dependent], levels.on_the_left(structure, head, dependent))
        return phrase

    def _join_name(self, phrase: Constituent, after: list[int]) -> list[int]:
        """A name's last word is its head. Return the dependents that follow the name."""
        count = next((i for i, word in enumerate(after) if self.labels[word] != "flat"), len(after))
        *leading, node = phrase.node, *(self.phrases[word].node for word in after[:count])
        for part in reversed(leading):
            node = self.skeleton.join(Link.MODIFIES_RIGHT, part, node)
        phrase.node = node
        return after[count:]

    def _nest_conjuncts(self, head: int, after: list[int]) -> list[int]:
        """Group "a, b and c" as "a, (b and c)". Return the dependents that are still to be attached."""
        remaining = [after[-1]]
        for word in reversed(after[:-1]):
            if self.labels[word] == self.labels[remaining[-1]] == "conj":
                conjunct, following, tag = self.phrases[word], self.phrases[remaining[-1]], self.tags[head]
                own, next_level = (levels.of_conjunct(self.structure, tag, each) for each in (conjunct, following))
                if next_level <= max(own, levels.DETERMINER):
                    self.attacher.conjoin(conjunct, following)
                    conjunct.level = max(conjunct.level, following.level)
                    remaining.pop()
            remaining.append(word)
        return remaining[::-1]
