"""Relative pronouns (Lorenz et al. 2021): is the head noun the subject or the object of its clause?

The English parser reads each phrase from its text alone, and never sees the label.
"""

from functools import partial

from protocol import arguments, bits, default, lorenz_labels, published, read, report

from qnlpc import Compiler
from qnlpc.ir import parse_type

MODEL = {"ansatz": "iqp-lorenz(rotations=1)", "qubits": "n=1,s=0", "layers": 2, "root": "NP"}
GHZ = "subject-rel-pronoun,object-rel-pronoun"
OBJECT_PRONOUN = parse_type("n.r n n.l.l s.l")

given = arguments(__doc__, ["fake_bogota"])
training, test = read(given.data / "train.txt"), read(given.data / "test.txt")
runs = {
    "Published": partial(
        published, lorenz_labels(training), lorenz_labels(test), gain=0.07272, rewrite=GHZ, loss=bits, **MODEL
    ),
    "Default": partial(default, training, test),
}
report(runs, test, given)

parses = [sentence.parse.pregroup for sentence in Compiler(root="NP").parse([text for text, _ in test])]
told = sum((OBJECT_PRONOUN in parse.types) == (label == "1") for parse, (_, label) in zip(parses, test))
seen = {word for text, _ in training for word in text.split()}
novel = sum(not seen.issuperset(text.split()) for text, _ in test)
print(f"\nThe parse alone gives the label away: the pronoun's type tells it for {told} of {len(test)} test phrases.")
print(f"{novel} of the {len(test)} hold a word that training never saw.")
