"""Move routed circuits to other qubits of an IBM device, so that many run side by side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from itertools import islice
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.devices.aer import Instruction, instructions
from qnlpc.backends.devices.base import DeviceTask, Placed

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.transpiler import Target

# A site is good if a shot there expects at most twice the errors of the best site. The extra is held to this range.
_EXTRA_ERRORS = 0.01, 0.05
# A wide circuit fits a lattice in countless ways. Only so many are tried.
_MOST_SITES, _MOST_SEARCH_STEPS = 4_000, 200_000


class _Site(NamedTuple):
    """Where each qubit of a connected part goes. As bit masks: those qubits, and those with their neighbours."""

    moves: dict[int, int]
    taken: int
    guarded: int


class Placer:
    """Each circuit gets the best of the free sites on which it needs no other routing, with idle qubits all round."""

    def __init__(self, target: Target) -> None:
        import rustworkx

        self._size = target.num_qubits
        self._graph = rustworkx.PyGraph(multigraph=False)
        self._graph.add_nodes_from(range(self._size))
        self._errors: dict[str, NDArray[np.float64]] = {}
        for name, places in target.items():
            for place, figures in places.items():
                if place is None or len(place) > 2:
                    continue
                if name not in self._errors:
                    self._errors[name] = np.full([self._size] * len(place), np.inf)
                error = (figures and figures.error) or 0.0
                self._errors[name][place] = -np.log1p(-error) if error < 1 else np.inf
                if len(place) == 2:
                    self._graph.add_edge(place[0], place[1], None)
        self._guards = [_mask([qubit, *self._graph.neighbors(qubit)]) for qubit in range(self._size)]
        self._embeddings = lru_cache(256)(self._find_embeddings)

    def arrange(self, tasks: Sequence[DeviceTask]) -> list[list[Placed]]:
        """The longest circuits go first, since a program lasts as long as its longest."""
        circuits = {id(task.program): task.program for task in tasks}
        sites = {key: self._good_sites(circuit) for key, circuit in circuits.items()}
        programs: list[list[tuple[int, dict[int, int]]]] = []
        blocked = everything = (1 << self._size) - 1
        for index in sorted(range(len(tasks)), key=lambda index: -len(tasks[index].program)):
            parts = sites[id(tasks[index].program)]
            site = _free_site(parts, blocked)
            if site is None:
                programs.append([])
                site, blocked = _free_site(parts, 0) or _Site({}, everything, everything), 0
            programs[-1].append((index, site.moves))
            blocked |= site.guarded

        @lru_cache(None)
        def moved(key: int, moves: tuple[tuple[int, int], ...]) -> QuantumCircuit:
            return _moved(circuits[key], dict(moves))

        def placed(index: int, moves: dict[int, int]) -> Placed:
            task = tasks[index]
            circuit = moved(id(task.program), tuple(moves.items())) if moves else task.program
            return Placed(index, task._replace(program=circuit), circuit.num_clbits)

        # A circuit that ends up alone stays where the transpiler put it.
        return [[placed(index, moves if len(members) > 1 else {}) for index, moves in members] for members in programs]

    def _good_sites(self, circuit: QuantumCircuit) -> list[list[_Site]]:
        """For each connected part of the circuit, its sites from the best on."""
        import rustworkx

        gates = Counter(instructions(circuit))
        links = rustworkx.PyGraph()
        links.extend_from_edge_list([(qubits[0], qubits[-1]) for _, qubits in gates])
        used = list(dict.fromkeys(qubit for _, qubits in gates for qubit in qubits))
        parts = ([qubit for qubit in used if qubit in part] for part in rustworkx.connected_components(links))
        return [self._ranked(part, gates) for part in parts if part]

    def _ranked(self, part: list[int], gates: Counter[Instruction]) -> list[_Site]:
        column = {qubit: index for index, qubit in enumerate(part)}
        own = {(name, tuple([column[q] for q in on])): count for (name, on), count in gates.items() if on[0] in column}
        edges = frozenset((min(on), max(on)) for _, on in own if len(on) == 2)
        sites = np.vstack([part, self._embeddings(len(part), edges)])
        errors = sum(count * self._errors[name][tuple(sites[:, on].T)] for (name, on), count in own.items())
        order, least = np.argsort(errors, kind="stable"), np.min(errors)
        good = order[: np.count_nonzero(errors <= least + np.clip(least, *_EXTRA_ERRORS))]
        return [
            _Site(dict(zip(part, site)), _mask(site), reduce(or_, map(self._guards.__getitem__, site)))
            for site in sites[good if np.isfinite(least) else []].tolist()
        ]

    def _find_embeddings(self, qubits: int, edges: frozenset[tuple[int, int]]) -> NDArray[np.intp]:
        """A row for each way to lay a graph on the device's, with the device's qubit for each of its nodes."""
        import rustworkx

        pattern = rustworkx.PyGraph()
        pattern.add_nodes_from(range(qubits))
        pattern.add_edges_from_no_data(sorted(edges))
        found = rustworkx.vf2_mapping(self._graph, pattern, subgraph=True, induced=False, call_limit=_MOST_SEARCH_STEPS)
        rows = [sorted(mapping, key=mapping.__getitem__) for mapping in islice(found, _MOST_SITES)]
        return np.array(sorted(rows), np.intp).reshape(-1, qubits)


def _free_site(parts: list[list[_Site]], blocked: int) -> _Site | None:
    whole = _Site({}, 0, 0)
    for sites in parts:
        site = next((site for site in sites if not site.taken & (blocked | whole.taken)), None)
        if site is None:
            return None
        whole = _Site(whole.moves | site.moves, whole.taken | site.taken, whole.guarded | site.guarded)
    return whole


def _moved(circuit: QuantumCircuit, moves: dict[int, int]) -> QuantumCircuit:
    from qiskit import QuantumCircuit

    spare = iter(set(range(circuit.num_qubits)).difference(moves.values()))
    places = [moves[qubit] if qubit in moves else next(spare) for qubit in range(circuit.num_qubits)]
    return QuantumCircuit(*circuit.qregs, *circuit.cregs).compose(circuit, places)


def _mask(qubits: Iterable[int]) -> int:
    return sum(1 << qubit for qubit in qubits)
