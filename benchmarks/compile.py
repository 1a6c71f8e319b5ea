"""From pregroup parses to QASM, as a whole process, beside lambeq; and how time and memory grow."""

import gc
import json
import math
import tempfile
from pathlib import Path

from harness import WORKLOADS, command, compare, heading, lambeq_diagram, once, steady, workload

from qnlpc import Compiler
from qnlpc.ir import Pregroup, parse_type

LAMBEQ_SENTENCES = 40


def lambeq_seconds_per_sentence() -> float:
    """Its import is not counted."""
    from lambeq import AtomicType, IQPAnsatz, RemoveCupsRewriter
    from pytket.qasm import circuit_to_qasm_str

    ansatz, remove_cups = IQPAnsatz({AtomicType.NOUN: 1, AtomicType.SENTENCE: 1}, n_layers=1), RemoveCupsRewriter()

    def export(record: dict) -> str:
        circuit = ansatz(remove_cups(lambeq_diagram(record))).to_tk()
        circuit.symbol_substitution(dict.fromkeys(circuit.free_symbols(), 0.3))
        return circuit_to_qasm_str(circuit, maxwidth=256)

    records = workload("varied")
    export(records[-1])
    return once(lambda: list(map(export, records[:LAMBEQ_SENTENCES]))) / LAMBEQ_SENTENCES


def chain(words: int) -> Pregroup:
    """`w sleeps` with as many `of w` after the subject as make up the length."""
    phrases = (words - 2) // 2
    types = ["n", *["n.r n n.l", "n"] * phrases, "n.r s"]
    cups = [(0, 1), *(cup for i in range(phrases) for cup in ((4 * i + 3, 4 * i + 4), (4 * i + 2, 4 * i + 5)))]
    return Pregroup(tuple(f"w{i % 50}" for i in range(len(types))), tuple(map(parse_type, types)), tuple(cups))


def growth() -> None:
    def cost(parses: list) -> float:
        def job() -> None:
            compiler = Compiler(level=1)
            sentences = compiler.parse(parses)
            for sentence, result in zip(sentences, compiler.run(sentences), strict=True):
                assert math.isfinite(result.log_norm) and math.isclose(result.probabilities.sum(), 1)
                compiler.qasm(sentence)

        return steady(job, 0.3) / sum(len(parse.words) for parse in parses)

    def parses(name: str) -> list:
        return [sentence.parse.pregroup for sentence in Compiler().read(WORKLOADS / f"{name}.jsonl")]

    gc.freeze()  # Or some rows pay for the collector's scan of lambeq and torch.
    usual = cost(parses("varied")[:200])
    print("\n| QASM and exact result | Time per word, against 10-25 words |\n|---|---|")
    for name, inputs in (
        ("60-200 words", parses("long")),
        ("2,000 words", [chain(2000)]),
        ("20,000 words", [chain(20000)]),
    ):
        print(f"| {name} | {cost(inputs) / usual:.2f}x |", flush=True)


def main(folder: Path) -> None:
    heading()
    theirs, varied = lambeq_seconds_per_sentence(), WORKLOADS / "varied.jsonl"
    for name, output in (("a folder", ["-o", folder / "out"]), ("standard output", [])):
        ours = command("compile", varied, "-O1", *output, repeats=5).seconds / 1000
        compare(f"A sentence to QASM at -O1, whole process, to {name}", ours, "lambeq", theirs)
    growth()
    records = workload("varied")
    with open(folder / "large.jsonl", "w") as file:
        for number in range(100_000):
            record = records[number % 1000]
            print(json.dumps(record | {"words": [f"{word}{number // 1000}" for word in record["words"]]}), file=file)
    large = command("compile", folder / "large.jsonl", "-O1", "--jobs", 1, "-o", folder / "large")
    print(f"\n100,000 sentences at -O1 in one process: {large.seconds:.0f} s, {large.megabytes:.0f} MB at the peak.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
