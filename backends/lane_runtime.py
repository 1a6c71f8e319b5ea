"""The loops that apply circuits gate by gate, with a word or a sentence in each lane of a vector.

Like `runtime`, this is both run by NumPy and compiled. `planning.rotations` says what a circuit consists of. Circuits
are unitary, so the way back undoes each rotation and no earlier state is stored.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from qnlpc.backends.kernels import Floats, Ints
from qnlpc.backends.lanes import (
    LANES,
    Lanes,
    Turning,
    Vector,
    at_once,
    cos_sin,
    gather,
    scatter,
    scatter_add,
    spread,
    summed,
)
from qnlpc.backends.rows import CircuitRow, SentenceRow, WordRow
from qnlpc.backends.runtime import NO_LOSS, Count, Machine, Worker, collect_gradient, conclude, sum_chunks


class Circuits(NamedTuple):
    """Several `Rotations`, laid end to end. List i of pairs lies from `bounds[i]` to `bounds[i + 1]`."""

    rows: Ints
    slots: Ints
    factors: Floats
    offsets: Floats
    bounds: Ints
    firsts: Ints
    seconds: Ints
    ones: Ints
    sources: Ints
    signs: Floats


class Grouping(NamedTuple):
    """How a batch's words, or its sentences, are dealt into lanes."""

    items: Ints  # the batch's words or sentences
    ranks: Ints  # what they are sorted by; those of rank 0 are left to the tape's steps
    kinds: Ints  # for each rank, which circuit or kind of chain it has
    rank_count: int
    starts: Ints
    order: Ints  # places in `items`, sorted
    group_kinds: Ints
    bounds: Ints  # group i, which shares a vector, is `order[bounds[i] : bounds[i + 1]]`
    totals: Ints  # how many items have rank 0, and how many groups there are


class Registers(NamedTuple):
    """The vectors that one thread has to itself, and the code that it may call on them."""

    addresses: Ints  # of each lane's word
    first_uses: Ints  # with `lengths`, the words of each lane's sentence
    lengths: Ints
    state: Lanes
    adjoint: Lanes
    seeds: Lanes  # each sentence's adjoint at its own end
    spare: Lanes
    angles: Lanes  # and on the way back, their slopes
    turns: Lanes  # cosines and sines, in blocks of `block` rows, of which `kept` outlast their step
    block: int
    kept: int
    unrolled: Ints  # each circuit's place in `forward` and `backward`, or -1 if the loops here must run it
    forward: Sequence[Turning]
    backward: Sequence[Turning]


def deal(g: Grouping, count: int) -> None:
    """Sort the items by counting, and cut them into groups."""
    for rank in range(g.rank_count + 1):
        g.starts[rank] = 0
    for place in range(count):
        g.starts[g.ranks[g.items[place]] + 1] += 1
    for rank in range(g.rank_count):
        g.starts[rank + 1] += g.starts[rank]
    g.totals[0] = g.starts[1]
    for place in range(count):
        rank = g.ranks[g.items[place]]
        g.order[g.starts[rank]] = place
        g.starts[rank] += 1
    groups = 0
    kind = -1
    full_at = 0
    for place in range(g.totals[0], count):
        own = g.kinds[g.ranks[g.items[g.order[place]]]]
        if own != kind or place == full_at:
            kind = own
            full_at = place + LANES
            g.group_kinds[groups] = kind
            g.bounds[groups] = place
            groups += 1
    g.bounds[groups] = count
    g.totals[1] = groups


def rotate(c: Circuits, rows: Lanes, pairs: int, cosine: Vector, sine: Vector) -> None:
    for pair in at_once(c.bounds[pairs], c.bounds[pairs + 1]):
        i = c.firsts[pair]
        j = c.seconds[pair]
        x = rows[i]
        y = rows[j]
        rows[i] = cosine * x - sine * y
        rows[j] = sine * x + cosine * y


def load_turns(m: Machine, c: Circuits, r: Registers, circuit: int, turns: Lanes) -> None:
    """The cosines and sines of the lanes' words."""
    row = CircuitRow(*c.rows[circuit])
    for angle in at_once(0, row.angles):
        term = row.first_angle + angle
        r.angles[angle] = spread(c.factors[term]) * gather(m.table, r.addresses, c.slots[term]) + spread(
            c.offsets[term]
        )
    for stage in range(row.stages):
        rotate(c, r.angles, row.first_list + row.angles + stage, 1.0, 1.0)
    for angle in at_once(0, row.angles):
        cosine, sine = cos_sin(r.angles[angle])
        turns[2 * angle] = cosine
        turns[2 * angle + 1] = sine


def apply(c: Circuits, r: Registers, circuit: int, turns: Lanes) -> None:
    """Run a circuit on the state, or on a fresh one if it has `ones`."""
    row = CircuitRow(*c.rows[circuit])
    if row.ones:
        clear(r.state, row.size)
        for one in at_once(row.first_one, row.first_one + row.ones):
            r.state[c.ones[one]] = 1.0
    if r.unrolled[circuit] >= 0:
        r.forward[r.unrolled[circuit]](turns, r.state, r.adjoint, r.angles)
    else:
        for angle in range(row.angles):
            rotate(c, r.state, row.first_list + angle, turns[2 * angle], turns[2 * angle + 1])


def rotate_back(c: Circuits, r: Registers, pairs: int, angle: int, cosine: Vector, sine: Vector) -> None:
    slope = spread(0.0)
    for pair in at_once(c.bounds[pairs], c.bounds[pairs + 1]):
        i = c.firsts[pair]
        j = c.seconds[pair]
        x = r.state[i]
        y = r.state[j]
        dx = r.adjoint[i]
        dy = r.adjoint[j]
        slope += summed(dy * x - dx * y)
        r.state[i] = cosine * x + sine * y
        r.state[j] = cosine * y - sine * x
        r.adjoint[i] = cosine * dx + sine * dy
        r.adjoint[j] = cosine * dy - sine * dx
    r.angles[angle] = slope


def undo(c: Circuits, r: Registers, circuit: int, turns: Lanes, adjoints: Floats) -> None:
    """Take the state and its adjoint back through a circuit, and add the slopes to the lanes' words."""
    row = CircuitRow(*c.rows[circuit])
    if r.unrolled[circuit] >= 0:
        r.backward[r.unrolled[circuit]](turns, r.state, r.adjoint, r.angles)
    else:
        for done in range(row.angles):
            angle = row.angles - 1 - done
            rotate_back(c, r, row.first_list + angle, angle, turns[2 * angle], turns[2 * angle + 1])
    for stage in range(row.stages):
        rotate(c, r.angles, row.first_list + row.angles + stage, 1.0, -1.0)
    for angle in at_once(0, row.angles):
        term = row.first_angle + angle
        scatter_add(adjoints, r.addresses, c.slots[term], spread(c.factors[term]) * r.angles[angle])


def clear(rows: Lanes, count: int) -> None:
    for i in at_once(0, count):
        rows[i] = 0.0


def move(c: Circuits, r: Registers, circuit: int, rows: Lanes, backwards: int) -> None:
    """Put a register's rows where the next word expects them, or back again."""
    row = CircuitRow(*c.rows[circuit])
    for i in at_once(0, row.moves):
        r.spare[i] = rows[i]
    for i in at_once(0, row.moves):
        source = c.sources[row.first_move + i]
        rows[source if backwards else i] = spread(c.signs[row.first_move + i]) * r.spare[i if backwards else source]


def run_words(m: Machine, c: Circuits, g: Grouping, r: Registers, group: int) -> None:
    """Spare lanes repeat the group's last word."""
    circuit, first, last = g.group_kinds[group], g.bounds[group], g.bounds[group + 1]
    for lane in range(LANES):
        r.addresses[lane] = WordRow(*m.words[m.active[g.order[min(first + lane, last - 1)]]]).address
    load_turns(m, c, r, circuit, r.turns)
    apply(c, r, circuit, r.turns)


def build_words(m: Machine, w: Worker, c: Circuits, g: Grouping, r: Registers, share: Count, shares: Count) -> None:
    """Write the tensors of the words that are in lanes."""
    for group in range(share, g.totals[1], shares):
        if m.stop[0]:
            return
        run_words(m, c, g, r, group)
        circuit, first = g.group_kinds[group], g.bounds[group]
        row = CircuitRow(*c.rows[circuit])
        tensors = m.table[WordRow(*m.words[m.active[g.order[first]]]).tensor :]
        for i in at_once(0, row.moves):
            entry = spread(c.signs[row.first_move + i]) * r.state[c.sources[row.first_move + i]]
            scatter(tensors, r.addresses, i, entry)


def differentiate_built_words(
    m: Machine, w: Worker, c: Circuits, g: Grouping, r: Registers, share: Count, shares: Count, chunks: int
) -> None:
    """As `runtime.differentiate_words`."""
    for group in range(share, g.totals[1], shares):
        if m.stop[0]:
            return
        run_words(m, c, g, r, group)
        circuit, first, last = g.group_kinds[group], g.bounds[group], g.bounds[group + 1]
        row = CircuitRow(*c.rows[circuit])
        for place in range(first, last):
            sum_chunks(m, m.active[g.order[place]], chunks)
        tensors = m.adjoints[WordRow(*m.words[m.active[g.order[first]]]).tensor :]
        for lane in range(LANES):
            r.spare[0, lane] = 1.0 if first + lane < last else 0.0
        clear(r.adjoint, row.size)
        for i in range(row.moves):
            slope = c.signs[row.first_move + i] * r.spare[0] * gather(tensors, r.addresses, i)
            r.adjoint[c.sources[row.first_move + i]] += slope
        undo(c, r, circuit, r.turns, m.adjoints)
        for place in range(first, last):
            collect_gradient(m, m.active[g.order[place]])


def point_at_step(m: Machine, r: Registers, step: int) -> None:
    """A lane whose sentence has ended repeats its last word, with no effect on any result."""
    for lane in range(LANES):
        word = m.uses[r.first_uses[lane] + min(step, r.lengths[lane] - 1)]
        r.addresses[lane] = WordRow(*m.words[word]).address


def end_chain(m: Machine, w: Worker, r: Registers, row: int, lane: int, rows: int, loss: int, survival: float) -> None:
    """Read a sentence's results from its lane, and write its seeds."""
    sentence = SentenceRow(*m.sentences[m.batch[row]])
    span = sentence.rows_per_outcome
    for outcome in range(sentence.outcomes):
        weight = 0.0
        for i in range(outcome * span, (outcome + 1) * span):
            weight += r.state[i, lane] * r.state[i, lane]
        w.scratch[outcome] = weight
    conclude(m, w, row, 0.0, rows, loss, survival)
    if loss != NO_LOSS:
        for outcome in range(sentence.outcomes):
            for i in range(outcome * span, (outcome + 1) * span):
                r.seeds[i, lane] = 2.0 * w.adjoint[outcome] * r.state[i, lane]


def chains_forward(
    m: Machine, w: Worker, c: Circuits, g: Grouping, r: Registers, group: int, rows: int, loss: int, survival: float
) -> None:
    """Spare lanes repeat the group's last sentence."""
    kind, first, last = g.group_kinds[group], g.bounds[group], g.bounds[group + 1]
    for lane in range(LANES):
        sentence = SentenceRow(*m.sentences[m.batch[g.order[min(first + lane, last - 1)]]])
        r.first_uses[lane] = sentence.first_use
        r.lengths[lane] = sentence.last_use - sentence.first_use
    running = last - first
    for step in range(r.lengths[0]):
        if m.stop[0]:
            return
        circuit = 2 * kind + min(step, 1)
        turns = r.turns[r.block * min(step, 0 if loss == NO_LOSS else r.kept) :]
        point_at_step(m, r, step)
        load_turns(m, c, r, circuit, turns)
        apply(c, r, circuit, turns)
        move(c, r, circuit, r.state, 0)
        # The shortest sentences are in the last lanes.
        if r.lengths[running - 1] == step + 1:
            for lane in range(running):
                if r.lengths[lane] == step + 1:
                    end_chain(m, w, r, g.order[first + lane], lane, rows, loss, survival)
                    running -= 1


def chains_backward(m: Machine, c: Circuits, g: Grouping, r: Registers, group: int, adjoints: Floats) -> None:
    kind, first, last = g.group_kinds[group], g.bounds[group], g.bounds[group + 1]
    size = CircuitRow(*c.rows[2 * kind]).size
    steps = r.lengths[0]
    running = 0
    clear(r.adjoint, size)
    for done in range(steps):
        if m.stop[0]:
            return
        step = steps - 1 - done
        if r.lengths[min(running, LANES - 1)] == step + 1:
            for lane in range(running, last - first):
                if r.lengths[lane] == step + 1:
                    running += 1
                    for i in at_once(0, size):
                        r.adjoint[i, lane] = r.seeds[i, lane]
        circuit = 2 * kind + min(step, 1)
        turns = r.turns[r.block * min(step, r.kept) :]
        point_at_step(m, r, step)
        if step >= r.kept:
            load_turns(m, c, r, circuit, turns)
        move(c, r, circuit, r.state, 1)
        move(c, r, circuit, r.adjoint, 1)
        undo(c, r, circuit, turns, adjoints)


def compute_chains(
    m: Machine,
    w: Worker,
    c: Circuits,
    g: Grouping,
    r: Registers,
    share: Count,
    shares: Count,
    rows: int,
    chunks: Count,
    loss: int,
    survival: float,
) -> None:
    """As `runtime.compute_sentences`. A chain of kind k starts with circuit 2k, and its words are circuit 2k + 1."""
    for chunk in range(share, chunks, shares):
        for group in range(chunk, g.totals[1], chunks):
            chains_forward(m, w, c, g, r, group, rows, loss, survival)
            if loss != NO_LOSS:
                chains_backward(m, c, g, r, group, m.adjoints[chunk * m.table_size :])
