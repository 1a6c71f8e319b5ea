"""Search for the order of a network with many loops, with cotengra. The same network always gets the same order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

# The products for each tensor from which a stage repays its time, if the network is then used a few dozen times.
WORTH_SAMPLING, _WORTH_POLISHING, _WORTH_ANNEALING = 1 << 12, 1 << 14, 1 << 20
_FEW_TRIALS, _TRIALS, _MOST_STARTS = 4, 32, 8
# Indices are named by single characters, and none from here on is a surrogate.
_FIRST_SYMBOL = 0x10000

Path = Sequence[Sequence[int]]


def searched_paths(
    tensors: Sequence[Sequence[int]], outputs: Sequence[int], sizes: Sequence[int], *, briefly: bool
) -> Iterator[Path]:
    """Candidate orders, as pairs of tensors. The dearer the best so far, the longer the search goes on."""
    from cotengrust import optimize_random_greedy_track_flops

    symbols = [chr(_FIRST_SYMBOL + index) for index in range(len(sizes))]
    *inputs, output = ([symbols[index] for index in indices] for indices in (*tensors, outputs))
    network = inputs, output, dict(zip(symbols, sizes))

    def sampled(seed: int, trials: int = _TRIALS) -> tuple[Path, float]:
        return optimize_random_greedy_track_flops(*network, ntrials=trials, seed=seed, simplify=False, use_ssa=True)

    path, exponent = sampled(0, _FEW_TRIALS if briefly else _TRIALS)
    yield path
    # Beyond the upper bound, no order that a search finds could be run.
    if briefly or not _WORTH_POLISHING * len(tensors) < 10 ** min(exponent, 99) < 1e16:
        return
    from cotengra import ContractionTree

    tree = ContractionTree.from_path(*network, ssa_path=path).subtree_reconfigure(minimize="flops", seed=0)
    yield tree.get_ssa_path()
    least = tree.contraction_cost()
    for seed in range(_MOST_STARTS):
        if least < _WORTH_ANNEALING * len(tensors) << seed:
            return
        tree = ContractionTree.from_path(*network, ssa_path=sampled(seed + 1)[0])
        tree = tree.simulated_anneal(minimize="flops", seed=seed, tsteps=20, numiter=20)
        tree = tree.subtree_reconfigure(minimize="flops", seed=0)
        least = min(least, tree.contraction_cost())
        yield tree.get_ssa_path()
