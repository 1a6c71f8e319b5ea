"""Make the offline word vectors from BERT's input embeddings: python tools/word_vectors.py"""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from safetensors.numpy import save_file

from qnlpc.grammars.english.embeddings import STEPS_PER_DEVIATION, VECTORS

BERT = "google-bert/bert-base-uncased"
DIMENSION = 128


def main() -> None:
    names = Path(hf_hub_download(BERT, "vocab.txt")).read_text(encoding="utf-8").splitlines()
    rows = [names.index("[PAD]"), names.index("[UNK]")]
    rows += [row for row, name in enumerate(names) if name.isascii() and (name == "[" or name[0] != "[")]
    with safe_open(hf_hub_download(BERT, "model.safetensors"), "np") as weights:
        table = weights.get_tensor("bert.embeddings.word_embeddings.weight")[rows].astype(float)
    table -= table.mean(0)
    axes = np.linalg.eigh(table.T @ table)[1][:, ::-1][:, :DIMENSION]
    # Stored models rely on each axis's sign, which `eigh` leaves open.
    components = table @ (axes * np.sign(axes.sum(0)))
    steps = np.round(STEPS_PER_DEVIATION * components / components.std(0)).astype(np.int8)
    save_file({"pieces": steps}, VECTORS, {"pieces": json.dumps([names[row] for row in rows], separators=(",", ":"))})


if __name__ == "__main__":
    main()
