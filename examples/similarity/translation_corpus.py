"""Write English sentences with their Spanish translations, as train.tsv, dev.tsv and test.tsv.

Sentences come in families, whose members differ in negation or in who does what. A family lies in one file.
"""

import argparse
import random
from pathlib import Path

MASCULINE = {"cat": "gato", "dog": "perro", "wolf": "lobo", "horse": "caballo"}
FEMININE = {"owl": "lechuza", "cow": "vaca", "goat": "cabra", "hen": "gallina"}
ADJECTIVE_STEMS = {"black": "negr", "white": "blanc", "old": "viej", "small": "pequeñ"}
PRONOUNS = {"us": "nos", "you": "te"}
INTRANSITIVE = {"sleep": "duerme", "run": "corre", "eat": "come", "wait": "espera"}
TRANSITIVE = {"see": "ve", "chase": "persigue", "fear": "teme", "follow": "sigue", "bite": "muerde"}
POLARITIES = {"{}s": "", "does not {}": "no", "never {}s": "nunca"}


def noun_phrase(draw):
    noun, adjective = draw.choice([*MASCULINE, *FEMININE]), draw.choice([*ADJECTIVE_STEMS, "", ""])
    article, ending = ("el", "o") if noun in MASCULINE else ("la", "a")
    modifier = adjective and ADJECTIVE_STEMS[adjective] + ending
    return f"the {adjective} {noun}", f"{article} {(MASCULINE | FEMININE)[noun]} {modifier}"


def translated(subject, polarity, verb, object_, draw):
    """The object is a noun phrase, a pronoun or nothing. Unless it is the first, the subject may come last."""
    negation, spanish_verb = POLARITIES[polarity], (INTRANSITIVE | TRANSITIVE)[verb]
    if isinstance(object_, tuple):
        marked = f"a {object_[1]}".replace("a el ", "al ")
        english_object, spanish = object_[0], [subject[1], negation, spanish_verb, marked]
    else:
        predicate = [negation, PRONOUNS.get(object_, ""), spanish_verb]
        english_object, spanish = object_, draw.choice([[subject[1], *predicate], [*predicate, subject[1]]])
    english = [subject[0], polarity.format(verb), english_object]
    return tuple(" ".join(" ".join(words).split()) for words in (english, spanish))


def family(draw):
    """What the family is about, and its sentences."""
    first, second, kind = noun_phrase(draw), noun_phrase(draw), draw.random()
    if kind < 0.5 and first != second:
        verb, roles = draw.choice([*TRANSITIVE]), [(first, second), (second, first)]
    elif kind < 0.75:
        verb, roles = draw.choice([*TRANSITIVE]), [(first, pronoun) for pronoun in PRONOUNS]
    else:
        verb, roles = draw.choice([*INTRANSITIVE]), [(first, "")]
    polarities = draw.sample([*POLARITIES], 2)
    rows = [translated(subject, each, verb, object_, draw) for subject, object_ in roles for each in polarities]
    return (verb, frozenset(roles)), rows


def write_corpus(folder, families=300):
    """Two thirds of the families are for training, a ninth for the dev set, and the rest for the test."""
    draw, found = random.Random(0), {}
    while len(found) < families:
        found.setdefault(*family(draw))
    drawn, ninth = draw.sample(list(found.values()), families), families // 9
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in {"dev": drawn[:ninth], "test": drawn[ninth : 3 * ninth], "train": drawn[3 * ninth :]}.items():
        lines = ["first\tsecond", *("\t".join(row) for rows in part for row in rows)]
        (folder / f"{name}.tsv").write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    write_corpus(parser.parse_args().folder)
