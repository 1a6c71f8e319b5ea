"""Circuit costs and compile time, against lambeq with tket.

python benchmarks/optimiser.py                  the stored workloads, and compile time
python benchmarks/optimiser.py --ansatze        the other ansätze
python benchmarks/optimiser.py --text FILE      sentences of 10 to 25 words from a text file
"""

import argparse
import math
from itertools import islice

import numpy as np
from harness import WORKLOADS, compare, duration, heading, lambeq_diagram, once, workload
from reuse import reused_width

from qnlpc import AngleTable, Compiler
from qnlpc.angles import parse_box
from qnlpc.interop.lambeq import from_lambeq, to_lambeq
from qnlpc.interop.lambeq_circuits import owner_of
from qnlpc.ir import Pregroup, parse_type
from qnlpc.passes.reuse import ReuseQubits
from qnlpc.stats import sentence_stats

ANSATZE = {"iqp": "IQP", "sim4": "Sim4", "sim9": "Sim9", "sim9cx": "Sim9Cx", "sim14": "Sim14", "sim15": "Sim15"}
ANSATZE["strongly-entangling"] = "StronglyEntangling"


def parsed(records):
    types = [tuple(parse_type(" ".join(type_)) for type_ in record["types"]) for record in records]
    parses = [Pregroup(tuple(r["words"]), t, tuple(map(tuple, r["cups"]))) for r, t in zip(records, types)]
    return Compiler().parse(parses)


def lambeq_circuit(diagram, ansatz="iqp", layers=1):
    import lambeq

    qubits = {lambeq.backend.Ty(atom): 1 for atom in ("n", "s", "p", "conj", "punc")}
    return getattr(lambeq, f"{ANSATZE[ansatz]}Ansatz")(qubits, n_layers=layers)(lambeq.RemoveCupsRewriter()(diagram))


def lambeq_compiles(sentence):
    """lambeq fails to remove the cups of some diagrams whose wires cross."""
    try:
        lambeq_circuit(to_lambeq(sentence.ir))
    except ValueError:
        return False
    return True


def bound_tket(circuit, compiler):
    def turns(symbol):
        box, number = owner_of(symbol.name)
        return compiler.angles.of(box, compiler.ansatz.slots_of(box))[number] / math.tau

    symbols = list(circuit.free_symbols)
    return circuit.lambdify(*symbols)(*map(turns, symbols)).to_tk()


def lambeq_costs(sentence, ansatz="iqp", layers=1):
    """Cup removal, then FullPeepholeOptimise, with the same angles as ours."""
    from pytket.passes import FullPeepholeOptimise

    compiler = Compiler(ansatz=ansatz, layers=layers, level=0)
    circuit = lambeq_circuit(to_lambeq(sentence.ir), ansatz, layers)
    tket, imported = bound_tket(circuit, compiler), from_lambeq(circuit)
    FullPeepholeOptimise().apply(tket)
    log_norm = next(compiler.run([sentence], "numpy")).log_norm
    success = math.exp(log_norm - 2 * imported.log_scale)
    return {"qubits": tket.n_qubits, "cx": tket.n_2qb_gates(), "success": success} | reused(imported)


def reused(circuit):
    return {"qiskit": reused_width(circuit), "our pass": ReuseQubits()(circuit).width}


def mean(values):
    return math.exp(np.mean(np.log(np.maximum(values, 1e-300))))


def gains(name, sentences, theirs, levels=(2, 3), **options):
    """Print lambeq's costs, and ours at each level as geometric means of ratios."""
    peer = {cost: mean([row[cost] for row in theirs]) for cost in ("qubits", "qiskit", "our pass", "cx", "success")}
    width = f"{peer['qubits']:.1f} | {peer['qiskit']:.1f} | {peer['our pass']:.1f}"
    print(f"| {name} | lambeq | {width} | {peer['cx']:.1f} | {1 / peer['success']:.2g} |")
    for level in levels:
        compiler = Compiler(level=level, **options)
        ours = [sentence_stats(compiler, sentence).after for sentence in sentences]
        qubits, cx, success = (mean([getattr(row, cost) or 1 for row in ours]) for cost in ("qubits", "cx", "success"))
        gain = success / peer["success"]
        wider = sum(own.qubits > row["qiskit"] for own, row in zip(ours, theirs))
        print(
            f"| | -O{level} | {qubits:.2f}: {peer['qubits'] / qubits:.2f}x "
            f"| {peer['qiskit'] / qubits:.2f}x, wider on {wider} | {peer['our pass'] / qubits:.2f}x "
            f"| {cx:.1f}: {peer['cx'] / cx:.2f}x "
            f"| {1 / success:.2g}: {float(f'{gain:.3g}'):,g}x |",
            flush=True,
        )


def repeating(name, sentences, **options):
    compiler = Compiler(level=3, **options)
    rows = [[sentence_stats(compiler, s, repeat=repeat).after for s in sentences] for repeat in (False, True)]
    alone, looped = (math.exp(np.mean([stats.log_cx_per_sample for stats in row])) for row in rows)
    qubits = mean([stats.qubits for stats in rows[1]])
    print(f"| {name} | {alone:,.0f} | {looped:,.0f} | {alone / looped:,.0f}x | {qubits:.1f} |", flush=True)


def repeating_heading():
    print("\n| Sentences | CX per kept sample, -O3 | Repeating | Ratio | Qubits, repeating |\n|---|---|---|---|---|")


def costs_heading():
    print("| Sentences | Compiler | Qubits | With Qiskit's reuse | With our reuse | CX | Shots per kept sample |")
    print("|---|---|---|---|---|---|---|")


def stored_costs():
    costs_heading()
    for case in workload("circuit-costs"):
        sentences = parsed(case["sentences"])
        angles = AngleTable({parse_box(row["word"], row["type"]): row["angles"] for row in case["params"]})
        theirs = [
            stored | reused(from_lambeq(lambeq_circuit(lambeq_diagram(record))))
            for stored, record in zip(case["lambeq"], case["sentences"])
        ]
        gains(case["name"], sentences, theirs, params=angles)
    repeating_heading()
    repeating(case["name"], sentences, params=angles)
    repeating("first 200 of varied.jsonl, seed 0", parsed(workload("varied")[:200]))


def compile_time():
    from pytket.qasm import circuit_to_qasm_str

    def ours(name, level):
        compiler = Compiler(level=level)
        return once(lambda: [compiler.qasm(sentence) for sentence in compiler.read(WORKLOADS / f"{name}.jsonl")])

    records, reference = workload("varied"), Compiler()
    sample = records[::50]
    theirs = once(
        lambda: [
            circuit_to_qasm_str(bound_tket(lambeq_circuit(lambeq_diagram(record)), reference), maxwidth=256)
            for record in sample
        ]
    )
    print()
    heading()
    seconds = {level: ours("varied", level) for level in (2, 3)}
    for level, taken in seconds.items():
        compare(
            f"varied.jsonl to QASM at -O{level}, per sentence", taken / len(records), "lambeq", theirs / len(sample)
        )
    words = {name: sum(len(record["words"]) for record in workload(name)) for name in ("varied", "long")}
    short, long = seconds[2] / words["varied"], ours("long", 2) / words["long"]
    print(f"\n-O2 per word: {duration(short)} on varied.jsonl, {duration(long)} on long.jsonl")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ansatze", action="store_true")
    parser.add_argument("--text")
    arguments = parser.parse_args()
    if arguments.ansatze:
        costs_heading()
        chosen = parsed(workload("varied")[:3])
        for ansatz, layers in [("iqp", 2), *((name, 1) for name in ANSATZE if name != "iqp")]:
            peer = [lambeq_costs(sentence, ansatz, layers) for sentence in chosen]
            gains(f"{ansatz}, {layers} layer{'s' * (layers > 1)}", chosen, peer, ansatz=ansatz, layers=layers)
    elif arguments.text:
        costs_heading()
        sized = (each for each in Compiler().read(arguments.text) if 10 <= len(each.ir.boxes) <= 25)
        chosen = list(islice(filter(lambeq_compiles, sized), 20))
        gains("text", chosen, list(map(lambeq_costs, chosen)))
        repeating_heading()
        repeating("text", chosen)
    else:
        stored_costs()
        compile_time()
