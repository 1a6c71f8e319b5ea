"""The loops that run a tape: words, sentences, losses, gradients and the Adam update.

This is ordinary Python, which the NumPy backend runs as it stands. It also keeps to the subset that
`jit.translate` compiles, so the JIT backend runs the same logic as native code.

An entry point that threads share takes the `Machine`, its thread's `Worker`, and which `share` of how many `shares` is
its own.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from qnlpc.backends.kernels import Backward, Floats, Forward, Ints
from qnlpc.backends.lanes import at_once, prefetch
from qnlpc.backends.rows import SentenceRow, WordRow

Count: TypeAlias = int
"""An argument of an entry point that is never negative, which lets `jit.translate` divide it and step by it."""

NO_LOSS, GIVEN_COTANGENTS, CROSS_ENTROPY, SQUARED_ERROR, SHARPENED = range(5)
# The places in `Machine.totals`: the count, cost and size of the batch's words, and the cost of its sentences.
WORD_COUNT, WORD_COST, WORD_FLOATS, SENTENCE_COST = range(4)
# Keeps the loss of an impossible label finite. It never touches a probability.
SMALLEST_PROBABILITY = 1e-100
# The same for a probability that is raised to a power.
SMALLEST_SHARPENED = 1e-9
BETA1, BETA2, ADAM_EPSILON = 0.9, 0.999, 1e-8
# One copy of each serves all its callers, as each further one would take a tenth of a second to compile.
NEVER_INLINED = {"run_forward", "run_backward"}


class Machine(NamedTuple):
    """The tape, and the memory that all threads share. A "row" is a place in the batch."""

    steps: Ints
    words: Ints
    sentences: Ints
    uses: Ints
    word_costs: Floats
    sentence_costs: Floats
    log_scales: Floats
    forward: Sequence[Forward]
    backward: Sequence[Backward]
    listed: Ints  # with `offsets`, the contractions that are not compiled: see `listing.Selection`
    offsets: Ints
    table: Floats
    table_size: int
    batch: Ints  # the sentence in each row
    active: Ints  # the words that the batch uses
    is_active: Ints
    row_order: Ints  # with `word_order`, places in `batch` and in `active`; what goes into lanes comes last
    word_order: Ints
    totals: Floats
    stop: Ints  # another thread sets its one entry to make the loops return with their work undone
    outcomes: int  # the length of a row of probabilities
    truth_values: int  # whether a sentence with no output is read as (false, true)
    probabilities: Floats
    log_norms: Floats
    targets: Floats  # a distribution for each sentence, times its weight
    sharpness: Ints  # its one entry is the power in the sharpened loss
    cotangents: Floats  # for each row, the slope of the loss in each probability and then in the log norm
    losses: Floats
    adjoints: Floats  # one mirror of the table for each chunk of the batch
    gradient: Floats
    moments: Floats


class Worker(NamedTuple):
    """The memory that one thread has to itself."""

    scratch: Floats
    adjoint: Floats


def at(offset: int, table: Floats, scratch: Floats) -> Floats:
    """The memory at a step's operand: an offset into the table, or the complement of one into the scratch space."""
    return scratch[~offset:] if offset < 0 else table[offset:]


def listed_forward(m: Machine, row: int, a: Floats, b: Floats, c: Floats) -> None:
    first, middle, last, size_a, size_b, size_c, sign_a, sign_b = m.listed[row]
    c[: 2 * size_c] = 0.0
    for outer in range(first, middle):
        at_a, at_b, at_c = m.offsets[outer]
        for inner in range(middle, last):
            i, j, k = m.offsets[inner]
            i += at_a
            j += at_b
            k += at_c
            a_im = sign_a * a[size_a + i]
            b_im = sign_b * b[size_b + j]
            c[k] += a[i] * b[j] - a_im * b_im
            c[size_c + k] += a[i] * b_im + a_im * b[j]


def listed_backward(m: Machine, row: int, a: Floats, b: Floats, da: Floats, db: Floats, dc: Floats) -> None:
    first, middle, last, size_a, size_b, size_c, sign_a, sign_b = m.listed[row]
    for outer in range(first, middle):
        at_a, at_b, at_c = m.offsets[outer]
        for inner in range(middle, last):
            i, j, k = m.offsets[inner]
            i += at_a
            j += at_b
            k += at_c
            a_im = sign_a * a[size_a + i]
            b_im = sign_b * b[size_b + j]
            da[i] += dc[k] * b[j] + dc[size_c + k] * b_im
            da[size_a + i] += sign_a * (dc[size_c + k] * b[j] - dc[k] * b_im)
            db[j] += dc[k] * a[i] + dc[size_c + k] * a_im
            db[size_b + j] += sign_b * (dc[size_c + k] * a[i] - dc[k] * a_im)


def run_forward(m: Machine, scratch: Floats, first: int, last: int) -> float:
    exponent = 0.0
    for step in range(first, last):
        if m.stop[0]:
            return exponent
        kernel, at_a, at_b, at_c = m.steps[step]
        a = at(at_a, m.table, scratch)
        b = at(at_b, m.table, scratch)
        c = at(at_c, m.table, scratch)
        if kernel < 0:
            listed_forward(m, ~kernel, a, b, c)
        else:
            exponent += m.forward[kernel](a, b, c, m.stop)
    return exponent


def run_backward(m: Machine, w: Worker, adjoints: Floats, first: int, last: int) -> None:
    for done in range(last - first):
        if m.stop[0]:
            return
        kernel, at_a, at_b, at_c = m.steps[last - 1 - done]
        a = at(at_a, m.table, w.scratch)
        b = at(at_b, m.table, w.scratch)
        da = at(at_a, adjoints, w.adjoint)
        db = at(at_b, adjoints, w.adjoint)
        dc = at(at_c, adjoints, w.adjoint)
        if kernel < 0:
            listed_backward(m, ~kernel, a, b, da, db, dc)
        else:
            m.backward[kernel](a, b, at(at_c, m.table, w.scratch), da, db, dc, m.stop)


def select(m: Machine, rows: int) -> None:
    """List the batch's words, so that a step's time follows the batch and not the vocabulary."""
    count = 0
    m.totals[:4] = 0.0
    for row in range(rows):
        sentence = SentenceRow(*m.sentences[m.batch[row]])
        prefetch(m.uses[sentence.first_use :])
        prefetch(m.uses[sentence.last_use :])
    for row in range(rows):
        sentence = SentenceRow(*m.sentences[m.batch[row]])
        m.totals[SENTENCE_COST] += m.sentence_costs[m.batch[row]]
        for use in range(sentence.first_use, sentence.last_use):
            word = m.uses[use]
            m.active[count] = word
            count += 1 - m.is_active[word]
            m.is_active[word] = 1
    for place in range(count):
        word = m.active[place]
        m.is_active[word] = 0
        m.totals[WORD_COST] += m.word_costs[word]
        m.totals[WORD_FLOATS] += WordRow(*m.words[word]).length
    m.totals[WORD_COUNT] = count


def compute_words(m: Machine, w: Worker, share: Count, shares: Count, count: int) -> None:
    for place in range(share, count, shares):
        word = WordRow(*m.words[m.active[m.word_order[place]]])
        run_forward(m, w.scratch, word.first_step, word.last_step)


def read_out(m: Machine, row: int, vector: Floats, size: int, squared: int, exponent: float) -> float:
    """Write the row's probabilities and log norm; return the total of the weights as they are stored."""
    probabilities = m.probabilities[row * m.outcomes :]
    total = 0.0
    for i in range(m.outcomes):
        weight = 0.0
        if i < size:
            weight = max(vector[i], 0.0) if squared else vector[i] * vector[i] + vector[size + i] * vector[size + i]
        probabilities[i] = weight
        total += weight
    m.log_norms[row] = -math.inf
    if total != 0.0:
        m.log_norms[row] = math.log(total) + (exponent if squared else 2.0 * exponent)
        for i in range(m.outcomes):
            probabilities[i] /= total
    if size == 1 and m.truth_values:
        # A sentence with no output qubit is a truth value: its squared amplitude.
        probabilities[1] = math.exp(min(m.log_norms[row], 0.0))
        probabilities[0] = 1.0 - probabilities[1]
    return total


def score_sharpened(m: Machine, probabilities: Floats, targets: Floats, cotangents: Floats, weight: float) -> float:
    """The cross-entropy of the probabilities raised to a power, over that power."""
    total = 0.0
    wanted = 0.0
    for i in range(m.outcomes):
        wanted += targets[i]
        raised = 1.0
        for _ in range(m.sharpness[0]):
            raised *= max(probabilities[i], SMALLEST_SHARPENED)
        cotangents[i] = raised
        total += raised
    value = 0.0
    for i in range(m.outcomes):
        share = cotangents[i] / total
        cotangents[i] = weight * (wanted * share - targets[i]) / max(probabilities[i], SMALLEST_SHARPENED)
        if targets[i] != 0.0:
            value -= targets[i] * math.log(share)
    return value / m.sharpness[0]


def score(m: Machine, row: int, loss: int, weight: float) -> None:
    """Write the row's loss, and its slope in each probability."""
    probabilities = m.probabilities[row * m.outcomes :]
    targets = m.targets[m.batch[row] * m.outcomes :]
    cotangents = m.cotangents[row * (m.outcomes + 1) :]
    value = 0.0
    cotangents[: m.outcomes + 1] = 0.0
    if loss == SHARPENED:
        m.losses[row] = score_sharpened(m, probabilities, targets, cotangents, weight)
        return
    wanted = 0.0
    for i in range(m.outcomes):
        wanted += targets[i]
    for i in range(m.outcomes):
        if loss == SQUARED_ERROR and wanted != 0.0:
            error = probabilities[i] - targets[i] / wanted
            value += wanted * error * error / m.outcomes
            cotangents[i] = weight * wanted * 2.0 * error / m.outcomes
        elif targets[i] != 0.0:
            probability = max(probabilities[i], SMALLEST_PROBABILITY)
            value -= targets[i] * math.log(probability)
            cotangents[i] = -weight * targets[i] / probability
    m.losses[row] = value


def seed_adjoint(m: Machine, row: int, vector: Floats, adjoint: Floats, size: int, squared: int, total: float) -> None:
    """Pull the row's cotangents back through the normalisation, on to the sentence vector."""
    probabilities = m.probabilities[row * m.outcomes :]
    cotangents = m.cotangents[row * (m.outcomes + 1) :]
    common = cotangents[m.outcomes]
    if size == 1 and m.truth_values:
        common += (cotangents[1] - cotangents[0]) * probabilities[1] - cotangents[0]
    else:
        for i in range(m.outcomes):
            common -= cotangents[i] * probabilities[i]
    for i in range(min(size, m.outcomes)):
        slope = (cotangents[i] + common) / total
        if squared:
            adjoint[i] = slope
        else:
            adjoint[i] = 2.0 * slope * vector[i]
            adjoint[size + i] = 2.0 * slope * vector[size + i]


def conclude(m: Machine, w: Worker, row: int, exponent: float, rows: int, loss: int, survival: float) -> float:
    """Read a sentence's result from the scratch space and, given a loss, start its adjoint. Returns as `read_out`."""
    sentence = SentenceRow(*m.sentences[m.batch[row]])
    vector = w.scratch[sentence.result :]
    total = read_out(m, row, vector, sentence.outcomes, sentence.squared, exponent + m.log_scales[m.batch[row]])
    if loss > GIVEN_COTANGENTS:
        score(m, row, loss, 1.0 / rows)
    if loss != NO_LOSS:
        w.adjoint[: sentence.scratch] = 0.0
        if total != 0.0:
            m.cotangents[row * (m.outcomes + 1) + m.outcomes] -= survival / rows
            seed_adjoint(m, row, vector, w.adjoint[sentence.result :], sentence.outcomes, sentence.squared, total)
    return total


def sum_slices(m: Machine, w: Worker, number: int) -> float:
    """As `run_forward`, for a sliced sentence. The sum is kept at the scale of its largest term."""
    sentence = SentenceRow(*m.sentences[number])
    term, total, length = w.scratch[sentence.slice_result :], w.scratch[sentence.result :], 2 * sentence.outcomes
    total[:length] = 0.0
    scale = -math.inf
    for done in range(sentence.slices):
        first = sentence.first_step + done * sentence.slice_steps
        exponent = run_forward(m, w.scratch, first, first + sentence.slice_steps)
        size = 0.0
        for i in range(length):
            size += abs(term[i])
        if size > 1e-300:
            larger = max(scale, exponent + math.log(size))
            for i in range(length):
                total[i] = total[i] * math.exp(scale - larger) + term[i] * math.exp(exponent - larger)
            scale = larger
    return scale


def slices_backward(m: Machine, w: Worker, adjoints: Floats, number: int, scale: float) -> None:
    """The slices share the scratch space, so each is computed again."""
    sentence = SentenceRow(*m.sentences[number])
    for done in range(sentence.slices):
        first = sentence.first_step + done * sentence.slice_steps
        exponent = run_forward(m, w.scratch, first, first + sentence.slice_steps)
        w.adjoint[: sentence.result] = 0.0
        # Only a term that is zero can have so large an exponent.
        factor = math.exp(min(exponent - scale, 700.0))
        for i in range(2 * sentence.outcomes):
            w.adjoint[sentence.slice_result + i] = factor * w.adjoint[sentence.result + i]
        run_backward(m, w, adjoints, first, first + sentence.slice_steps)


def compute_sentences(
    m: Machine,
    w: Worker,
    share: Count,
    shares: Count,
    count: Count,
    rows: int,
    chunks: Count,
    loss: int,
    survival: float,
) -> None:
    """Evaluate `count` of the batch's sentences and, given a loss, pull it back to their words' tensors.

    The gradient is that of the loss, less `survival` times the mean log norm. Each chunk adds into its own adjoints,
    so the sums do not depend on the number of threads.
    """
    for chunk in range(share, chunks, shares):
        for place in range(chunk * count // chunks, (chunk + 1) * count // chunks):
            row = m.row_order[place]
            sentence = SentenceRow(*m.sentences[m.batch[row]])
            if sentence.slices:
                exponent = sum_slices(m, w, m.batch[row])
            else:
                exponent = run_forward(m, w.scratch, sentence.first_step, sentence.last_step)
            if m.stop[0]:
                return
            if conclude(m, w, row, exponent, rows, loss, survival) != 0.0 and loss != NO_LOSS:
                adjoints = m.adjoints[chunk * m.table_size :]
                if sentence.slices:
                    slices_backward(m, w, adjoints, m.batch[row], exponent)
                else:
                    run_backward(m, w, adjoints, sentence.first_step, sentence.last_step)


def sum_chunks(m: Machine, number: int, chunks: int) -> None:
    """Move a word's adjoints into the first chunk's, in a fixed order."""
    word = WordRow(*m.words[number])
    adjoint = m.adjoints[word.address :]
    for chunk in range(1, chunks):
        other = m.adjoints[chunk * m.table_size :][word.address :]
        adjoint[: word.length] += other[: word.length]
        other[: word.length] = 0.0


def collect_gradient(m: Machine, number: int) -> None:
    """Copy out the slopes in a word's angles, and leave its adjoints zeroed."""
    word = WordRow(*m.words[number])
    adjoint = m.adjoints[word.address :]
    m.gradient[word.first_slot :][: word.slots] = adjoint[: word.slots]
    adjoint[: word.length] = 0.0


def differentiate_words(m: Machine, w: Worker, share: Count, shares: Count, count: int, chunks: int) -> None:
    """Pull each word's adjoints back to its angles."""
    for place in range(share, count, shares):
        number = m.active[m.word_order[place]]
        word = WordRow(*m.words[number])
        sum_chunks(m, number, chunks)
        if word.first_step < word.last_step:
            # The way back needs every intermediate but the word's own tensor, which is still in the table.
            run_forward(m, w.scratch, word.first_step, word.last_step - 1)
            if m.stop[0]:
                return
            w.adjoint[: word.scratch] = 0.0
            run_backward(m, w, m.adjoints, word.first_step, word.last_step)
        collect_gradient(m, number)


def copy_gradient(m: Machine, count: int, gradient: Floats) -> None:
    """Copy the slopes of the batch's words."""
    for place in range(count):
        word = WordRow(*m.words[m.active[place]])
        gradient[word.first_slot :][: word.slots] = m.gradient[word.first_slot :][: word.slots]


def adam(m: Machine, w: Worker, share: Count, shares: Count, count: int, step: int, rate: float) -> None:
    """Update the batch's words only; the others keep their angles and their moments."""
    rate /= 1.0 - math.exp(step * math.log(BETA1))
    unbias = 1.0 / (1.0 - math.exp(step * math.log(BETA2)))
    for place in range(share, count, shares):
        word = WordRow(*m.words[m.active[place]])
        slots = word.slots
        angles = m.table[word.address :]
        gradient = m.gradient[word.first_slot :]
        moments = m.moments[word.first_slot :][word.first_slot :]
        for i in at_once(0, slots):
            mean = BETA1 * moments[i] + (1.0 - BETA1) * gradient[i]
            square = BETA2 * moments[slots + i] + (1.0 - BETA2) * gradient[i] * gradient[i]
            moments[i] = mean
            moments[slots + i] = square
            angles[i] -= rate * mean / (np.sqrt(square * unbias) + ADAM_EPSILON)
