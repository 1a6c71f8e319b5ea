"""Truth values (Meichanetzidis et al. 2020): is a sentence true of a small world?

The world has seven words. Thirty of its sentences, half of them true, are split evenly into training and test.
"""

import random
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from protocol import arguments, default, published, report

CREATURES = ("Owl", "Fox")
FACTS = {
    "Owl sings",
    "Fox sings",
    "Fox digs",
    "Fox chases Owl",
    "Owl watches Fox",
    "Fox watches Owl",
    "Fox watches Fox",
}
PREDICATES = ["sings", "digs", *(f"{verb} {creature}" for verb in ("chases", "watches") for creature in CREATURES)]
MODEL = {"lexicon": str(Path(__file__).with_name("world.lex")), "rewrite": "subject-rel-pronoun"}


def sentences() -> Iterator[tuple[str, bool]]:
    """A relative clause must be true of its noun, as well as the main clause."""
    for subject, predicate in product(CREATURES, PREDICATES):
        main = f"{subject} {predicate}"
        yield main, main in FACTS
        for clause in PREDICATES:
            yield f"{subject} who {clause} {predicate}", main in FACTS and f"{subject} {clause}" in FACTS
            if " " in predicate:
                yield f"{main} who {clause}", main in FACTS and f"{predicate.split()[1]} {clause}" in FACTS


def summed_squared_error(probabilities: Any, targets: Any) -> Any:
    return len(targets) * (probabilities - targets)[:, 1] ** 2


given, chance = arguments(__doc__, ["fake_montreal", "fake_toronto"], data=False), random.Random(0)
false, true = (
    chance.sample([(text, str(int(value))) for text, value in sentences() if value == side], 15) for side in (0, 1)
)
training, test = false[:7] + true[:8], false[7:] + true[8:]
# The gain and the layers were chosen on training error; the published ones are not known to us.
runs = {
    "Published": partial(
        published,
        training,
        test,
        gain=0.03,
        layers=2,
        ansatz="iqp-lorenz(rotations=2)",
        qubits="s=0",
        loss=summed_squared_error,
        **MODEL,
    ),
    "Default": partial(default, training, test, **MODEL),
}
report(runs, test, given)
