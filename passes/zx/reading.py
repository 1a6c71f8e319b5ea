"""Read a circuit as a ZX graph. Spiders fuse and Hadamards cancel along each qubit as it is read."""

from __future__ import annotations

import math
from functools import lru_cache

from qnlpc.ir.circuit import DISCARD, LOG_ROOT_TWO, POSTSELECT, RESET, Angle, Circuit, Op, decomposed
from qnlpc.passes.zx.graph import Graph

_PHASES = {"z": math.pi, "s": math.pi / 2, "sdg": -math.pi / 2, "t": math.pi / 4, "tdg": -math.pi / 4}
_QUARTER_BACK, _QUARTER_ON = Angle(-math.pi / 2), Angle(math.pi / 2)
_TOFFOLI = "h2 cx12 tdg2 cx02 t2 cx12 tdg2 cx02 t1 t2 h2 cx01 t0 tdg1 cx01"
# Each word is a gate and its qubits. A rotation takes the whole's angle.
_SPELLINGS = {
    gate: [(word.rstrip("012"), [int(c) for c in word if c.isdigit()]) for word in spelling.split()]
    for gate, spelling in {
        "x": "h0 z0 h0",
        "y": "sdg0 x0 s0",
        "rxx": "h0 h1 rzz01 h0 h1",
        "ccx": _TOFFOLI,
    }.items()
}


@lru_cache(maxsize=1 << 13)
def _halves(angle: Angle) -> tuple[Angle, Angle]:
    return angle.scaled(0.5), angle.scaled(-0.5)


def read_circuit(circuit: Circuit) -> Graph:
    graph = Graph()
    graph.inputs = [graph.spider() for _ in circuit.inputs]
    # A qubit's latest spider, and whether a Hadamard follows it. A qubit with no spider is |0⟩ = H|+⟩.
    latest = dict(zip(circuit.inputs, graph.inputs))
    turned = [True] * circuit.width
    for qubit in circuit.inputs:
        turned[qubit] = False
    edges, last_used = graph.edges, graph.last_used
    root_twos = time = 0

    def spider_of(qubit: int) -> int:
        nonlocal root_twos
        spider = latest.get(qubit)
        if spider is None:
            spider = latest[qubit] = graph.spider()
            root_twos += 1
        if turned[qubit]:
            turned[qubit] = False
            earlier, spider = spider, graph.spider()
            latest[qubit] = spider
            edges[earlier][spider] = edges[spider][earlier] = None
            root_twos += 1
        last_used[spider] = time
        return spider

    def close(qubit: int) -> int:
        spider = spider_of(qubit)
        del latest[qubit]
        turned[qubit] = True
        return spider

    pending = list(reversed(circuit.ops))
    while pending:
        name, qubits, angle = op = pending.pop()
        if name == "h":
            turned[qubits[0]] ^= True
            continue
        time += 1
        if name == POSTSELECT:
            turned[qubits[0]] ^= True
            close(qubits[0])
            root_twos += 1
        elif angle is not None and name in ("crz", "crx", "rzz"):
            turned[qubits[1]] ^= name == "crx"
            first, second = spider_of(qubits[0]), spider_of(qubits[1])
            if name != "rzz":
                half, angle = _halves(angle)
                graph.rotate(second, half)
            graph.connect(first, second, angle)
            turned[qubits[1]] = name == "crx"
        elif angle is not None and name in ("rz", "rx"):
            turned[qubits[0]] ^= name == "rx"
            graph.rotate(spider_of(qubits[0]), angle)
            turned[qubits[0]] = name == "rx"
        elif angle is not None and name == "ry":
            for step in (_QUARTER_BACK, angle, _QUARTER_ON):
                graph.rotate(spider_of(qubits[0]), step)
                turned[qubits[0]] = step is not _QUARTER_ON
        elif name in ("cx", "cz"):
            turned[qubits[1]] ^= name == "cx"
            graph.connect(spider_of(qubits[0]), spider_of(qubits[1]))
            turned[qubits[1]] = name == "cx"
        elif name in _PHASES:
            graph.rotate(spider_of(qubits[0]), Angle(_PHASES[name]))
            graph.turn(Angle(_PHASES[name] / 2))
        elif name == "swap":
            latest[qubits[1]], latest[qubits[0]] = spider_of(qubits[0]), spider_of(qubits[1])
        elif name == DISCARD:
            graph.discarded.append(close(qubits[0]))
        elif angle is not None and name == "gphase":
            graph.turn(angle)
        elif name in _SPELLINGS:
            pending += [
                Op(gate, tuple([qubits[q] for q in on]), angle if gate[0] == "r" else None)
                for gate, on in reversed(_SPELLINGS[name])
            ]
        elif name != RESET:
            pending += reversed(list(decomposed(op)))
    time += 1
    graph.outputs = [close(qubit) for qubit in circuit.outputs]
    graph.log_scale = circuit.log_scale - root_twos * LOG_ROOT_TWO
    return graph
