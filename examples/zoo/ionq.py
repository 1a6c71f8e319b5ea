"""The circuit models of Widdows and others. Needs DATA/mc/plain/{train,test}.txt."""

import math

import numpy as np
from common import accuracy, labelled, logistic_regression, parser, row

from qnlpc import Compiler, train
from qnlpc.zoo.ambiguity import Senses
from qnlpc.zoo.bag_of_words import adder
from qnlpc.zoo.born import BornMachine

PAIRS = (
    "green apple, red apple, yellow banana, ripe banana, red pepper, "
    "yellow pepper, black shoes, red dress, blue suit, white shirt"
)
PUBLISHED = {
    "quantum-bow": "100%",
    "quantum-bow(weights=counts)": "100%",
    "qsvm": "90%",
    "qsvm(encoding=amplitude)": "",
}

arguments = parser(__doc__).parse_args()
training, test = (labelled(arguments.data / "mc" / "plain" / f"{part}.txt") for part in ("train", "test"))
baseline = f"{logistic_regression(training, test):.1%} logistic regression"
for kind, published in PUBLISHED.items():
    model = train(training, kind=kind, vectors=arguments.vectors if kind.startswith("qsvm") else None)
    row(f"`{kind}`", "MC accuracy", f"{accuracy(model, test, 'jit'):.1%}", published, baseline)

machine = BornMachine((first, second) for first, second in map(str.split, PAIRS.split(",")))
table = machine.probabilities
independent = np.outer(table.sum(1), table.sum(0))
mutual = table[table > 0] @ np.log(table[table > 0] / independent[table > 0])
worst = max(machine.fit(seed=seed).divergence for seed in range(3))
row("Born machine", "ten pairs, KL, worst of 3 seeds", f"{worst:.4f}", "", f"{mutual:.2f} independent words")

compiler, angles = Compiler(), np.random.default_rng(0).uniform(0, math.pi / 2, (20, 6)).tolist()
results = compiler.run(compiler.parse([adder(some) for some in angles]))
error = max(abs(result.probabilities[1] - (1 - np.cos(some).prod()) / 2) for result, some in zip(results, angles))
row("Adder", "greatest gap from its closed form", f"{error:.0e}", "", "")

senses = Senses(
    {"Borneo": ["place"], "Java": ["place", "tech"], "C++": ["tech"]},
    {"visit": {"place": "event"}, "learn": {"tech": "skill"}},
)
for verb in senses.verbs:
    for noun, result in zip(
        senses.nouns, compiler.run(compiler.parse([senses.circuit(verb, n) for n in senses.nouns]))
    ):
        measured = f"P({senses.outputs(verb)[0]}) = {result.probabilities[1]:.2f}"
        print(f"{verb} {noun}: matrices give {senses.resolve(verb, noun)}; the circuit gives {measured}")
