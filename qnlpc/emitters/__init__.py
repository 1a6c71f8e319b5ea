"""The formats of `--emit`, and the folders and streams that hold them."""

from qnlpc.emitters.format import Artefact, Format

__all__ = ["Artefact", "Format"]
