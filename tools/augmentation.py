"""Rewrite treebank sentences in the styles of QNLP corpora: lower case, bare, telegraphic."""

from random import Random

from editing import dependents, inserted, mark, only, stopped, subtree, without
from treebanks import Sentence

from qnlpc.grammars.english.dependencies import ROOT

_ARTICLES = ("a", "an", "the")
COMMON_NOUNS = ("NN", "NNS")


def _joined_hyphens(sentence: Sentence) -> Sentence:
    """Write `well - made` as one word, as the tokeniser leaves it."""
    for middle in range(len(sentence) - 2, 0, -1):
        if middle + 1 < len(sentence) and sentence[middle].tag == "HYPH":
            span = range(middle - 1, middle + 2)
            tops = [index for index in span if sentence[index].head not in span]
            if len(tops) == 1:
                form = "".join(sentence[index].form for index in span)
                sentence = [w._replace(head=tops[0]) if w.head in span else w for w in sentence]
                sentence[tops[0]] = sentence[tops[0]]._replace(form=form, lemma=None)
                sentence = without(sentence, set(span) - set(tops))
    return sentence


def _with_loose_marks(sentence: Sentence, random: Random) -> Sentence:
    """Punctuate as informal or roughly tokenised text does: `mr . smith`, `[ it ]`, `so ... good`."""
    sentence = sentence.copy()
    for place in reversed(range(len(sentence))):
        word, draw = sentence[place], random.random()
        if len(word.form) > 1 and word.form.endswith(".") and word.form[0].isalpha() and draw < 0.4:
            sentence[place] = word._replace(form=word.form[:-1])
            sentence = inserted(sentence, place + 1, mark("."), place, "punct")
        elif word.form == "," and draw < 0.06:
            sentence[place] = word._replace(form=random.choice(["...", "--", "-"]), tag=":")
        elif word.form == "is" and place and sentence[place - 1].form.isalpha() and draw < 0.1:
            sentence[place] = word._replace(form="'s")
        elif draw > 0.998:
            sentence = inserted(sentence, place, mark("..."), place, "punct")
        elif draw > 0.997:
            opening, closing = random.choice([("[", "]"), ("'", "'")])
            sentence = inserted(sentence, place + 1, mark(closing), place, "punct")
            sentence = inserted(sentence, place, mark(opening), place, "punct")
    return sentence


def restyled(sentence: Sentence, random: Random) -> Sentence:
    """Now and then drop case, punctuation or articles."""
    if random.random() < 0.4:
        sentence = _joined_hyphens(sentence)
    if sentence[0].head is not None:
        sentence = _with_loose_marks(sentence, random)
    if random.random() < 0.4:
        sentence = [word._replace(form=word.form.lower()) for word in sentence]
    marks = [i for i, word in enumerate(sentence) if not any(map(str.isalnum, word.form))]
    draw = random.random()
    if draw < 0.15:
        sentence = without(sentence, marks)
    elif draw < 0.3:
        sentence = without(sentence, [i for i in marks if i == len(sentence) - 1])
    if random.random() < 0.07:
        sentence = without(sentence, [i for i, word in enumerate(sentence) if word.form.lower() in _ARTICLES])
    return sentence


def fragments(sentence: Sentence) -> list[Sentence]:
    """Return the long noun phrases and the subjectless clause that could stand alone."""
    found = []
    for index, word in enumerate(sentence):
        if word.tag in COMMON_NOUNS and word.head != ROOT:
            is_modified = dependents(sentence, index, "acl:relcl", "acl", "nmod")
            if is_modified and not dependents(sentence, index, "cop", "nsubj"):
                outer = dependents(sentence, index, "case", "cc", "mark", "punct")
                found.append(subtree(sentence, index, [i for i in outer if i < index]))
        elif word.head == ROOT and (subjects := dependents(sentence, index, "nsubj")):
            copulas = dependents(sentence, index, "cop")
            if (copulas or word.tag == "VBZ") and not dependents(sentence, index, "aux"):
                start = max(subjects + copulas)
                before = [i for i, w in enumerate(sentence) if w.head == index and i <= start]
                if start < index:
                    found.append(subtree(sentence, index, before))
    parts = [only(sentence, members) for members in found if len(members) > 3]
    return [part if part[-1].label == "punct" else stopped(part) for part in parts]
