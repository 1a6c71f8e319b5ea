"""`qnlpc predict`."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING

from qnlpc.cli.arguments import LayoutOptions, ModelOptions, OptimisationOptions, make_compiler, require_files
from qnlpc.cli.console import counted, say, show, tracked
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.cli.parallel_arguments import WorkerOptions
from qnlpc.compiler import Compiler
from qnlpc.corpus import Layout
from qnlpc.ir.errors import InputError
from qnlpc.ir.support.storage import write_atomically
from qnlpc.model.base import Prediction
from qnlpc.model.metrics import Scorecard, format_score
from qnlpc.model.prediction import predict
from qnlpc.parallel import predicted

if TYPE_CHECKING:
    from qnlpc.training.baseline import Baseline


def command(
    *files: str,
    model: str,
    json: bool = False,
    explain: bool = False,
    metrics: str | None = None,
    baseline: str | None = None,
    backend: str | None = None,
    noise: str | None = None,
    threads: int | None = None,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    optimisation: OptimisationOptions = None,
    device: DeviceOptions = None,
    workers: WorkerOptions = None,
) -> int:
    """Label sentences with a trained model. If they have labels already, also report how well it did.

    Parameters
    ----------
    files
        The sentences, in any form that `qnlpc compile` reads.
    model
        The model file that `qnlpc train` wrote.
    json
        Print one JSON object per sentence.
    explain
        Give each word's share in the probability of the label.
    metrics
        Write the evaluation report to this file, as JSON.
    baseline
        Also report logistic regression on the words, trained on this file of labelled sentences.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists. A quantum-bow or qsvm model runs
        its circuits only if this or --shots is given, and otherwise uses their closed form.
    noise
        Evaluate exactly under the errors of this device, such as fake_kingston, or of a noise model in a .json file.
    threads
        The most threads for the JIT to use. Default: one per core.
    """
    require_files(files)
    compiler, reporter = make_compiler(options, optimisation, model=model, noise=noise)
    assert compiler.model is not None
    classical, judged = _baseline(compiler, baseline, layout) if baseline else None, []
    if explain:
        from qnlpc.inspection.explanation import require_explainable

        require_explainable(compiler.model)
    predictions: Iterable[Prediction]
    if (sampler := chosen_sampler(compiler, backend, device, workers)) or explain:
        predictions = predict(compiler, compiler.read(*files, layout=layout), sampler or backend, threads=threads)
    else:
        predictions = predicted(compiler, files, backend, threads, workers, layout=layout)
    predictions = tracked(predictions, "predicting", files=files, quiet=sys.stdout.isatty())

    count, scorecard = 0, Scorecard(compiler.model.task, reporter)
    with plan_as_json(json):
        for prediction in _printed_with_shares(compiler, predictions, json) if explain else _printed(predictions, json):
            count += 1
            scorecard.add(prediction.sentence, prediction.label, prediction.probabilities)
            if classical:
                judged.append(prediction.sentence.example)
    if scores := scorecard.scores(reporter.failures):
        say(format_score("against the labels", scores))
        if classical:
            scores["baseline"] = classical.assess(judged)
            say(format_score(classical.name, scores["baseline"]))
        if metrics:
            write_atomically(Path(metrics), (dumps(scores) + "\n").encode())
    elif metrics or baseline:
        raise InputError(f"{'--metrics' if metrics else '--baseline'} needs labelled sentences to judge")
    return reporter.finish(f"labelled {counted(count, 'sentence')}")


def _baseline(compiler: Compiler, file: str, layout: Layout | None) -> "Baseline":
    from qnlpc.training.baseline import Baseline

    assert compiler.model is not None
    return Baseline(compiler.model.task, list(compiler.examples([file], replace(layout or Layout(), labelled=True))))


def _printed(predictions: Iterable[Prediction], json: bool) -> Iterator[Prediction]:
    for prediction in predictions:
        show(dumps(_record(prediction)) if json else _row(prediction))
        yield prediction


def _printed_with_shares(compiler: Compiler, predictions: Iterable[Prediction], json: bool) -> Iterator[Prediction]:
    from qnlpc.inspection.explanation import explained

    for each in explained(compiler, predictions):
        shares = {"blank": each.blank, "shares": list(zip(each.words, each.shares.tolist()))}
        show(dumps(_record(each.prediction) | shares) if json else f"{_row(each.prediction)}\n\t{each.text()}")
        yield each.prediction


def _record(prediction: Prediction) -> dict[str, object]:
    sentence, label, probabilities, unseen, result = prediction
    record = {"line": sentence.line, "text": sentence.text, "label": label, "probabilities": probabilities.tolist()}
    record |= {"doubtful": True} if sentence.parse.doubtful else {}
    record |= {"pair": [side.text for side in sentence.sides]} if sentence.sides else {}
    return (result.details() if hasattr(result, "details") else {}) | record | {"unseen": unseen}


def _row(prediction: Prediction) -> str:
    sentence, label, probabilities, unseen, _ = prediction
    answer = f"{label}\t{probabilities.max():.3f}" if isinstance(label, str) else f"{label:.6g}"
    return f"{answer}\t{sentence.text}" + (f"\t(unseen: {', '.join(unseen)})" if unseen else "")
