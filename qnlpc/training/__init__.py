"""Fit a model to labelled examples."""

from qnlpc.training.api import make_trainer, train
from qnlpc.training.settings import Settings
from qnlpc.training.trainer import Trainer

__all__ = ["Settings", "Trainer", "make_trainer", "train"]
