"""Make the offline word vectors from BERT's input embeddings: python tools/word_vectors.py"""

import json

import numpy as np
from piece_front import bert_pieces
from safetensors.numpy import save_file

from qnlpc.grammars.english.embeddings import STEPS_PER_DEVIATION, VECTORS

DIMENSION = 128


def main() -> None:
    pieces, embeddings = bert_pieces()
    table = embeddings.double().numpy()
    table -= table.mean(0)
    axes = np.linalg.eigh(table.T @ table)[1][:, ::-1][:, :DIMENSION]
    # Stored models rely on each axis's sign, which `eigh` leaves open.
    components = table @ (axes * np.sign(axes.sum(0)))
    steps = np.round(STEPS_PER_DEVIATION * components / components.std(0)).astype(np.int8)
    save_file({"pieces": steps}, VECTORS, {"pieces": json.dumps(pieces, separators=(",", ":"))})


if __name__ == "__main__":
    main()
