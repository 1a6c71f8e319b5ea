"""Fit each parser's confidence to how often its diagrams are right on sentences that training left out."""

import json
from pathlib import Path

from scoring import Verdict, against_categories, against_trees
from sklearn.linear_model import LogisticRegression
from treebanks import Sentence

from qnlpc.grammars.english.parser import CALIBRATION
from qnlpc.grammars.parsers import PARSERS


def _weights(verdicts: list[Verdict]) -> list[float]:
    regression = LogisticRegression(C=3, fit_intercept=False, max_iter=1000)
    regression.fit([each.found.evidence().features() for each in verdicts], [each.is_right for each in verdicts])
    return [round(weight, 3) for weight in regression.coef_[0].tolist()]


def fitted(verdicts: list[Verdict]) -> dict[str, list[float]]:
    """Long lines are few and mostly wrong, so their weights are fitted to all lines, less what only short ones have."""
    plain = [each._replace(found=each.found._replace(odds=None)) for each in verdicts]
    return {"short": _weights([each for each in verdicts if each.found.odds is not None]), "long": _weights(plain)}


def calibrate(folder: Path, ud: list[Sentence], pmb: list[Sentence]) -> None:
    """Write the calibration of the weights in a folder beside them."""
    found = {}
    for name in PARSERS.builtin:
        class_ = PARSERS.load(name)
        parser = class_(weights=folder / class_.weights.name)
        found[name] = fitted(against_trees(parser, ud) + against_categories(parser, pmb))
    (folder / CALIBRATION.name).write_text(json.dumps(found) + "\n", encoding="utf-8")
