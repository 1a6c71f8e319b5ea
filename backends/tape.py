"""The tape: every word and sentence of a corpus, flattened into integer rows of kernel calls."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress, count, product
from math import prod
from operator import ne

import numpy as np

from qnlpc.backends.kernels import Kernel, aligned
from qnlpc.backends.planning.binary_trees import Cells, Wiring, binary_tree
from qnlpc.backends.planning.chains import Chain, chain_of, chain_parts
from qnlpc.backends.planning.inlining import inlined, worth_inlining
from qnlpc.backends.planning.memory import check_memory
from qnlpc.backends.planning.rotations import Rotations
from qnlpc.backends.planning.routine import Routine, plan_part, plan_sentence
from qnlpc.backends.planning.searching import MANY_USES, ONE_USE
from qnlpc.backends.planning.slicing import ever_finer_slices
from qnlpc.backends.planning.trees import plan_tree
from qnlpc.backends.rows import SentenceRow, WordRow
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import LimitError, VerificationError
from qnlpc.ir.network import Network

_REMEMBERED_SHAPES = 4096
_NO_TENSOR = Routine(result_size=0)


class Tape:
    """The kernel calls of a corpus, which an `Engine` runs.

    Each distinct word is computed once into a shared table, which also holds slots and constants.
    `chains` numbers the kinds of sentence whose words are applied gate by gate instead.
    `boxes` maps each word to its row, and the rows give each word's place in the vector of all angles.
    A sentence that would not fit in memory is sliced. A `differentiable` tape also leaves room for adjoints.
    One for `single_use` searches for a contraction order only as long as one evaluation repays.
    """

    def __init__(
        self, networks: Iterable[Network] = (), *, differentiable: bool = False, single_use: bool = False
    ) -> None:
        self._effort = ONE_USE if single_use else MANY_USES
        self._copies = 2 if differentiable else 1
        self.kernels: dict[Kernel, int] = {}
        self.steps = array("i")
        self.uses = array("i")
        self.words: list[WordRow] = []
        self.sentences: list[SentenceRow] = []
        self.word_costs = array("d")
        self.sentence_costs = array("d")
        self.log_scales = array("d")
        self.boxes: dict[Box, int] = {}
        self.constants: dict[bytes, int] = {}
        self.chains: dict[Chain, int] = {}
        self.table_size = 4
        self.slot_count = 0
        self.largest = 1
        self._parts: dict[int, tuple[Network, Routine]] = {}
        # By row. A box that the tape lacks has the row None.
        self._definitions: dict[int | None, tuple[int, Network | None]] = {}
        self._tensors: dict[int, int] = {}
        self._inlined: set[Box] = set()
        # Boxes that only chains have used, which get a tensor if another sentence needs one.
        self._unbuilt: set[Box] = set()
        self._chains: dict[tuple[int, int], tuple[object, Chain | None]] = {}
        self._shapes: dict[object, Routine] = {}
        self._cells: dict[Routine, Cells] = {}
        self._latest: tuple[object, Wiring | None] = None, None
        for network in networks:
            self.add(network)

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def circuits(self) -> list[Rotations]:
        """For each kind of chain, its start's and then its words'."""
        return [circuit for kind in self.chains for circuit in kind]

    def slots_of(self, box: Box) -> slice:
        word = self.words[self.boxes[box]]
        return slice(word.first_slot, word.first_slot + word.slots)

    def add(self, network: Network) -> int:
        """Append a sentence and return its number. One that is refused leaves the tape usable."""
        known = list(map(self.boxes.get, network.boxes))
        new = self._new_boxes(network, known)
        if gates := self._chain_of(network):
            return self._add_chain(network, gates, known, new)
        unbuilt = {box: i for i, box in enumerate(network.boxes) if box in self._unbuilt} if self._unbuilt else {}
        new |= unbuilt
        wide = {box for box, number in new.items() if worth_inlining(network, number)}
        wide.update(box for box, number in unbuilt.items() if network.parts[number] is None)
        planned = network
        if wide or (self._inlined and not self._inlined.isdisjoint(network.boxes)):
            planned = inlined(
                network, {i for i, box in enumerate(network.boxes) if box in wide or box in self._inlined}
            )
        tree = self._binary_tree(planned)
        routine = tree.routine if tree else self._sentence_routine(planned)
        routines = [(planned.slots[number], self._part_routine(planned.parts[number])) for number in new.values()]
        routine, cuts = self._fitting(planned, routine, routines)
        self._inlined |= wide
        self._unbuilt.difference_update(unbuilt)
        for (box, number), (slots, part_routine) in zip(new.items(), routines):
            self._add_word(box, slots, network.parts[number], part_routine)

        rows = self._rows(network, known)
        if tree and not cuts:
            cells = self._linked(routine)[:]
            tree.link(cells, list(map(self._tensors.__getitem__, rows)))
            steps = self._append(cells)
        else:
            bases = [base for row in rows for base in (self.words[row].address, self._tensors[row])]
            steps = self._append_slices(routine, bases, cuts) if cuts else self._append(self._patched(routine, bases))
        squared, size = bool(network.discarded), routine.result_size
        row = SentenceRow(*steps, *self._use(rows), routine.result, size, squared, routine.scratch)
        if cuts:
            row = row._replace(result=routine.scratch, scratch=routine.scratch + aligned(2 * size))
            row = row._replace(slices=prod(cuts), slice_steps=len(routine.kernels), slice_result=routine.result)
        self.sentences.append(row)
        self.sentence_costs.append(routine.nanoseconds * prod(cuts))
        self.log_scales.append(2 * network.log_scale if squared else network.log_scale)
        return len(self.sentences) - 1

    def words_by_part(self) -> list[tuple[Network, list[int]]]:
        """The rows of the words whose tensors are built, for each part."""
        found: dict[int, tuple[Network, list[int]]] = {}
        for row, (word, (_, part)) in enumerate(zip(self.words, self._definitions.values())):
            if part is not None and word.first_step < word.last_step:
                found.setdefault(id(part), (part, []))[1].append(row)
        return list(found.values())

    def _chain_of(self, network: Network) -> Chain | None:
        parts = chain_parts(network)
        if parts is None:
            return None
        # By identity, as hashing a part walks all its gates. Holding the parts keeps their ids their own.
        key = id(parts[0]), id(parts[1])
        if key not in self._chains or self._chains[key][0] != parts:
            self._chains[key] = parts, chain_of(*parts)
        return self._chains[key][1]

    def _add_chain(self, network: Network, gates: Chain, known: list[int | None], new: dict[Box, int]) -> int:
        self._check(_NO_TENSOR, [(network.slots[number], _NO_TENSOR) for number in new.values()])
        for box, number in new.items():
            self._add_word(box, network.slots[number], network.parts[number], _NO_TENSOR)
        self._unbuilt.update(new)
        outcomes, rows = network.size_of(network.outputs), self._rows(network, known)
        uses = self._use([rows[tensor.ref] for tensor in network.tensors])
        kind, span = self.chains.setdefault(gates, len(self.chains)), gates.word.rows // outcomes
        self.sentences.append(SentenceRow(0, 0, *uses, 0, outcomes, True, outcomes, kind, span))
        self.sentence_costs.append(gates.nanoseconds(len(network.tensors) - 1))
        self.log_scales.append(2 * network.log_scale)
        return len(self.sentences) - 1

    def _rows(self, network: Network, known: list[int | None]) -> list[int]:
        """Hashing boxes is much of planning, so only those that were new are looked up again."""
        return [self.boxes[box] if row is None else row for row, box in zip(known, network.boxes)]

    def _new_boxes(self, network: Network, rows: list[int | None]) -> dict[Box, int]:
        """Those that the tape lacks, with their numbers in the network."""
        new: dict[Box, int] = {}
        unlike = map(ne, map(self._definitions.get, rows), zip(network.slots, network.parts))
        for number in compress(count(), unlike):
            box, slots, part = network.boxes[number], network.slots[number], network.parts[number]
            known = self._definitions.get(rows[number])
            if known is None:
                first = new.setdefault(box, number)
                known = network.slots[first], network.parts[first]
            if slots != known[0] or (part is not None and part is not known[1] and part != known[1]):
                raise VerificationError(f"{box.name!r} of type `{box.signature}` is defined in two different ways")
        return new

    def _binary_tree(self, network: Network) -> Wiring | None:
        """Training adds most sentences twice in a row, the second time with other words."""
        shape = network.tensors, network.sizes, network.outputs, network.discarded
        if shape != self._latest[0]:
            self._latest = shape, binary_tree(network)
        tree = self._latest[1]
        return tree if tree and tree.suits(network.boxes) else None

    def _sentence_routine(self, network: Network) -> Routine:
        key = (network.sizes, network.tensors, network.outputs, network.discarded, network.slots)
        routine = self._shapes.get(key)
        if routine is None:
            if len(self._shapes) == _REMEMBERED_SHAPES:
                self._shapes.clear()
                self._cells.clear()
            routine = self._shapes[key] = plan_tree(network) or plan_sentence(network, self._effort)
        return routine

    def _part_routine(self, part: Network | None) -> Routine:
        if part is None:
            return _NO_TENSOR
        if id(part) not in self._parts:
            self._parts[id(part)] = part, plan_part(part)
        return self._parts[id(part)][1]

    def _fitting(
        self, network: Network, routine: Routine, new_words: Sequence[tuple[int, Routine]]
    ) -> tuple[Routine, list[int]]:
        """The routine if it fits, or else that of a slice, with the sizes of the indices that were cut."""
        try:
            self._check(routine, new_words)
        except LimitError:
            for sliced, cuts in ever_finer_slices(network, self._effort):
                with suppress(LimitError):
                    self._check(sliced, new_words)
                    return sliced, cuts
            raise
        return routine, []

    def _check(self, routine: Routine, new_words: Iterable[tuple[int, Routine]]) -> None:
        table, scratch, largest = self.table_size + routine.constant_floats, routine.scratch, routine.largest
        for slots, part in new_words:
            table += slots + 2 * part.result_size + 12
            scratch, largest = max(scratch, part.scratch), max(largest, part.largest, part.result_size)
        check_memory(self._copies * (table + scratch), largest, "this sentence")
        self.largest = max(self.largest, largest)

    def _add_word(self, box: Box, slots: int, part: Network | None, routine: Routine) -> None:
        """A word that is added again moves in the table, but keeps its row and its place among the angles."""
        # A rotation keeps its cosine and sine after its result. Words with no tensor lie close, to be copied as one.
        tensor = aligned(slots)
        length = tensor + aligned(2 * routine.result_size + 2) if routine.result_size else slots
        address = self._allocate(length, aligning=bool(routine.result_size))
        steps = self._append(self._patched(routine, (address, address + tensor))) if routine.cells else (0, 0)
        word = WordRow._make((*steps, address, tensor, length, self.slot_count, slots, routine.scratch))
        row = self.boxes.setdefault(box, len(self.words))
        self._tensors[row] = address + tensor
        if row < len(self.words):
            self.words[row] = word._replace(first_slot=self.words[row].first_slot)
            self.word_costs[row] = routine.nanoseconds
        else:
            self.words.append(word)
            self.word_costs.append(routine.nanoseconds)
            self._definitions[row] = slots, part
            self.slot_count += slots

    def _use(self, rows: list[int]) -> tuple[int, int]:
        self.uses.fromlist(rows)
        return len(self.uses) - len(rows), len(self.uses)

    def _append(self, cells: Cells) -> tuple[int, int]:
        first = len(self.steps) // 4
        self.steps += cells
        return first, len(self.steps) // 4

    def _patched(self, routine: Routine, bases: Sequence[int]) -> Cells:
        cells = self._linked(routine)[:]
        for cell, base in routine.patches:
            cells[cell] += bases[base]
        return cells

    def _append_slices(self, routine: Routine, bases: list[int], cuts: list[int]) -> tuple[int, int]:
        """The routine once for each value of the cut indices."""
        vectors = [[self._constant(np.eye(1, 2 * size, value).tobytes()) for value in range(size)] for size in cuts]
        first = len(self.steps) // 4
        for chosen in product(*vectors):
            self._append(self._patched(routine, bases + [base for vector in chosen for base in (0, vector)]))
        return first, len(self.steps) // 4

    def _linked(self, routine: Routine) -> Cells:
        """The routine's cells, with this tape's numbers for its kernels and this tape's places for its constants."""
        cells = self._cells.get(routine)
        if cells is None:
            cells = self._cells[routine] = array("i", routine.cells)
            cells[::4] = array("i", [self.kernels.setdefault(kernel, len(self.kernels)) for kernel in routine.kernels])
            for cell, values in routine.constants:
                cells[cell] = self._constant(values)
        return cells

    def _constant(self, values: bytes) -> int:
        if values not in self.constants:
            self.constants[values] = self._allocate(aligned(len(values) // 8))
        return self.constants[values]

    def _allocate(self, floats: int, *, aligning: bool = True) -> int:
        self.table_size = (aligned(self.table_size) if aligning else self.table_size) + floats
        return self.table_size - floats
