"""The large English parser: the default's decoder and conversion, on a network that reads a pretrained encoder."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from qnlpc.frontend.encoder import Adapter, Encoder, Vectors, Words
from qnlpc.grammars.english import EnglishParser
from qnlpc.grammars.english.network import LARGE_WEIGHTS, ContextNetwork, ParserNetwork


class LargeEnglishParser(EnglishParser):
    """More accurate than `EnglishParser`, and slower. It needs torch, and downloads its encoder on first use."""

    name = "english-large"
    weights = LARGE_WEIGHTS

    def _load(self, weights: Path) -> ParserNetwork:
        return _network(weights)


@cache
def _network(weights: Path) -> ContextNetwork:
    def vectors(sentences: Sequence[Words]) -> list[Vectors]:
        return encoder.encode(sentences)

    network = ContextNetwork(weights, vectors)
    factors = {name.removeprefix("adapter."): array.astype(np.float32) for name, array in network.stored.items()}
    updates = {
        name.removesuffix(".up"): (up, factors[name.removesuffix("up") + "down"])
        for name, up in factors.items()
        if name.endswith(".up")
    }
    encoder = Encoder(network.about["encoder"], Adapter(tuple(network.about["encoder_layers"]), updates))
    return network
