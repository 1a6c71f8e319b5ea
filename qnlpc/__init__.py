"""A compiler from natural language to quantum circuits. Each name loads its module on first use."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# In a checkout, `ir`, `grammars`, `passes` and `backends` lie beside this folder, not inside it.
if not os.path.isdir(os.path.join(__path__[0], "ir")):
    __path__.append(os.path.dirname(__path__[0]))

_HOMES = {
    "AngleTable": "angles",
    "Classifier": "training.estimator",
    "Compiler": "compiler",
    "DeviceSettings": "sampling.settings",
    "Inspector": "inspection.inspector",
    "Layout": "corpus",
    "Model": "model",
    "NoiseModel": "backends.noise.model",
    "Options": "options",
    "Picture": "drawing",
    "QnlpcError": "ir.errors",
    "Reporter": "reporting",
    "Sampler": "sampling.sampler",
    "Sentence": "frontend",
    "SentenceLayer": "training.torch_module",
    "Settings": "training",
    "SweepTable": "training.table",
    "TolerantReporter": "reporting",
    "Trainer": "training",
    "Workers": "parallel",
    "draw": "drawing",
    "explain": "inspection.explanation",
    "read_corpus": "corpus",
    "spread": "parallel",
    "sweep": "training.sweep",
    "train": "training",
    "write_folder": "emitters.folder",
    "write_stream": "emitters.folder",
}
# These two load scikit-learn and torch, which `from qnlpc import *` should not.
__all__ = sorted(_HOMES.keys() - {"Classifier", "SentenceLayer"})

if TYPE_CHECKING:
    from qnlpc.angles import AngleTable as AngleTable
    from qnlpc.backends.noise.model import NoiseModel as NoiseModel
    from qnlpc.compiler import Compiler as Compiler
    from qnlpc.corpus import Layout as Layout
    from qnlpc.corpus import read_corpus as read_corpus
    from qnlpc.drawing import Picture as Picture
    from qnlpc.drawing import draw as draw
    from qnlpc.emitters.folder import write_folder as write_folder
    from qnlpc.emitters.folder import write_stream as write_stream
    from qnlpc.frontend import Sentence as Sentence
    from qnlpc.inspection.explanation import explain as explain
    from qnlpc.inspection.inspector import Inspector as Inspector
    from qnlpc.ir.errors import QnlpcError as QnlpcError
    from qnlpc.model import Model as Model
    from qnlpc.options import Options as Options
    from qnlpc.parallel import Workers as Workers
    from qnlpc.parallel import spread as spread
    from qnlpc.reporting import Reporter as Reporter
    from qnlpc.reporting import TolerantReporter as TolerantReporter
    from qnlpc.sampling.sampler import Sampler as Sampler
    from qnlpc.sampling.settings import DeviceSettings as DeviceSettings
    from qnlpc.training import Settings as Settings
    from qnlpc.training import Trainer as Trainer
    from qnlpc.training import train as train
    from qnlpc.training.estimator import Classifier as Classifier
    from qnlpc.training.sweep import sweep as sweep
    from qnlpc.training.table import SweepTable as SweepTable
    from qnlpc.training.torch_module import SentenceLayer as SentenceLayer


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qnlpc' has no attribute {name!r}")
    return getattr(import_module(f"qnlpc.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if "IPython" in sys.modules:
    import_module("qnlpc.notebook").register()
