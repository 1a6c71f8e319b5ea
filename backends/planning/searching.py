"""Search for the order of a network with many loops, with cotengra. The same network always gets the same order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# What each stage costs for each tensor, as a number of products. It is run if the contraction will make more than that.
WORTH_SAMPLING, _WORTH_POLISHING, _WORTH_ANNEALING = 50_000, 250_000, 10_000_000
_TRIALS, _MOST_STARTS, _SUBTREE = 16, 8, 6
# From here on, no order that a search finds could be run.
_HOPELESS = 1e16
# Indices are named by single characters, and none from here on is a surrogate.
_FIRST_SYMBOL = 0x10000

Path = Sequence[Sequence[int]]


class Effort(NamedTuple):
    """How often a network will be contracted, which says what a search can repay. A `brief` one only samples."""

    uses: int
    brief: bool = False


# Training makes four passes in each of its epochs.
ONE_USE, MANY_USES, ESTIMATE = Effort(1), Effort(64), Effort(8, brief=True)


def searched_paths(
    tensors: Sequence[Sequence[int]], outputs: Sequence[int], sizes: Sequence[int], effort: Effort
) -> Iterator[Path]:
    """Candidate orders, as pairs of tensors. The search goes on while it repays its time."""
    from cotengrust import optimize_random_greedy_track_flops

    symbols = [chr(_FIRST_SYMBOL + index) for index in range(len(sizes))]
    *inputs, output = ([symbols[index] for index in indices] for indices in (*tensors, outputs))
    network = inputs, output, dict(zip(symbols, sizes))

    def sampled(seed: int) -> tuple[Path, float]:
        return optimize_random_greedy_track_flops(*network, ntrials=_TRIALS, seed=seed, simplify=False, use_ssa=True)

    def repays(stage: int) -> bool:
        return least * effort.uses > stage * len(tensors)

    path, exponent = sampled(0)
    yield path
    least = 10 ** min(exponent, 99)
    if effort.brief or not repays(_WORTH_POLISHING) or least > _HOPELESS:
        return
    from cotengra import ContractionTree

    for seed in range(_MOST_STARTS):
        tree = ContractionTree.from_path(*network, ssa_path=sampled(seed)[0] if seed else path)
        if seed and repays(_WORTH_ANNEALING << seed):
            tree = tree.simulated_anneal(minimize="flops", seed=seed, tsteps=20, numiter=20)
        tree = tree.subtree_reconfigure(_SUBTREE, minimize="flops", seed=0)
        yield tree.get_ssa_path()
        least = min(least, tree.contraction_cost())
        if not repays(_WORTH_POLISHING << seed + 1):
            return
