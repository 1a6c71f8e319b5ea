"""`qnlpc rank`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qnlpc.cli.arguments import LayoutOptions, require_files
from qnlpc.cli.console import ConsoleReporter, counted, say, show, tracked
from qnlpc.corpus import Example, Layout, read_corpus
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.support.storage import write_atomically
from qnlpc.model import Model
from qnlpc.model.metrics import format_score
from qnlpc.model.task import Task
from qnlpc.reporting import Reporter
from qnlpc.zoo import ranking, runs
from qnlpc.zoo.collection import Retriever
from qnlpc.zoo.reading import tokenised

_RUN_LINE = re.compile(rb"\S+ Q0 \S+ \d+ \S+ \S+\s*")
_JUDGEMENT_LINE = re.compile(rb"\S+ 0 [0-9a-f]{12}(-\d+)? [01]\s*")


def command(
    *files: str,
    model: str | None = None,
    kind: str | None = None,
    documents: str | None = None,
    qrels: str | None = None,
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
    write_qrels: str | None = None,
    depth: int = 1000,
    json: bool = False,
    explain: bool = False,
    layout: LayoutOptions = None,
) -> int:
    """Score candidate answers or documents for each query. Where relevance is known, report MAP and MRR.

    Parameters
    ----------
    files
        Rows of query, candidate and, if known, relevance. With --documents: rows of a query's name and its text.
    model
        A cnm, nnqlm-1, nnqlm-2, qmwf-lm or qinm model that `qnlpc train` wrote.
    kind
        A model that needs no training: qlm, qlm-qe or bm25, with any options, as in `qlm(mu=2500)`. With --model
        and --documents, it finds the --depth documents that the model then ranks.
    documents
        Search this collection: rows of a document's name and its text.
    qrels
        With --documents: TREC relevance judgements. A grade above 0 is relevant.
    output
        Write a TREC run file here, instead of printing the ranking.
    write_qrels
        Write the rows' relevance here as TREC judgements, under the names that the run file uses.
    depth
        With --documents: how many to keep for each query.
    json
        Print one JSON object per candidate, with its relevance if that is known. `qnlpc train` reads these.
    explain
        Print the words nearest each of a cnm model's measurements, and rank nothing.
    """
    if not (model or kind) or (model and kind and not documents):
        raise UsageError(
            "give either --model FILE or --kind qlm, qlm-qe or bm25; both go together only with --documents"
        )
    ranker = Model.load(model) if model else ranking.retriever(kind or "")
    if explain:
        return _explain(ranker, json=json)
    require_files(files)
    if depth < 1 or (qrels and not documents) or (write_qrels and documents):
        raise UsageError("--depth must be at least 1, --qrels needs --documents, and --write-qrels excludes it")
    _spare_other_files(output, _RUN_LINE)
    _spare_other_files(write_qrels, _JUDGEMENT_LINE)
    reporter, layout = ConsoleReporter(), layout or Layout()
    if documents:
        judgements = runs.read_judgements(qrels) if qrels else {}
        queries, named = _named(files, layout, reporter), _named([documents], layout, reporter)
        texts = {name: example.text for name, example in named.items()}
        first = ranking.retriever(kind) if model and kind else None
        found = ranking.search(ranker, list(queries.values()), texts, depth, reporter, first=first)
        run = dict(tracked(found, "ranking", len(queries)))
        shown = {query: (queries[query].text, texts) for query in run}
    else:
        run, judgements, shown = _rank_rows(ranker, files, layout, reporter)
        if write_qrels and not judgements:
            raise InputError("--write-qrels needs a relevance in every row")

    if output:
        tag = ranker.kind.name if isinstance(ranker, Model) else ranker.name
        write_atomically(Path(output), "".join(runs.run_lines(run, tag)).encode())
    if write_qrels:
        write_atomically(Path(write_qrels), "".join(runs.judgement_lines(judgements)).encode())
    if json or not output:
        for query in run:
            grades = judgements.get(query, {}) if judgements else None
            show("\n".join(_lines(query, run[query], *shown[query], grades, json=json)))
    if judgements:
        say(format_score("against the labels", runs.score(run, judgements)))
    candidates = counted(sum(map(len, run.values())), "candidate")
    return reporter.finish(f"ranked {candidates} for {len(run):,} {'query' if len(run) == 1 else 'queries'}")


def _rank_rows(
    ranker: Model | Retriever, files: Iterable[str], layout: Layout, reporter: Reporter
) -> tuple[runs.Run, runs.Judgements, dict[str, tuple[str, dict[str, str]]]]:
    read = (example for file in files for example in read_corpus(file, replace(layout, pairs=True), reporter))
    examples = [example for example, _, _ in tokenised(read, reporter=reporter)]
    pairs = [(example.text, example.second or "") for example in examples]
    judged = any(example.label is not None for example in examples)
    relevance = [Task().value(example) if judged else 0 for example in examples]
    run, judgements = runs.of_pairs(pairs, ranking.score_pairs(ranker, pairs), relevance)
    groups = runs.grouped(query for query, _ in pairs).items()
    shown = {
        name: (query, {candidate: pairs[place][1] for candidate, place in zip(run[name], places)})
        for name, (query, places) in zip(run, groups)
    }
    return run, judgements if judged else {}, shown


def _named(files: Iterable[str], layout: Layout, reporter: Reporter) -> dict[str, Example]:
    """The name is read as the label, by default from the first column."""
    # A first row such as `q1  owls` looks like a header, and would be lost as one.
    header = layout.header if layout.text_column or layout.label_column else bool(layout.header)
    layout = replace(layout, labelled=True, label_column=layout.label_column or "first", header=header)
    named: dict[str, Example] = {}
    for example in (example for file in files for example in read_corpus(file, layout, reporter)):
        name = example.label or ""
        if name.split() != [name] or name in named:
            reporter.fail(InputError(f"the name {name!r} must be one word, and used once"), example.place)
        else:
            named[name] = example
    if not named:
        raise InputError(f"no row of {', '.join(files)} has a name and a text")
    return named


def _lines(
    name: str, scores: dict[str, float], query: str, texts: dict[str, str], grades: dict[str, int] | None, *, json: bool
) -> Iterable[str]:
    if not json:
        yield f"{name}  {' '.join(query.split())}"
    for rank, (candidate, score) in enumerate(runs.ordered(scores), 1):
        if json:
            record = {"query_id": name, "query": query, "rank": rank, "score": score, "id": candidate}
            relevance = {} if grades is None else {"relevance": grades.get(candidate, 0)}
            yield dumps(record | {"text": texts[candidate]} | relevance)
        else:
            yield f"{rank:6}  {score:9.4f}  {' '.join(texts[candidate].split())}"


def _explain(ranker: Model | Retriever, *, json: bool) -> int:
    if not (isinstance(ranker, Model) and hasattr(ranker.kind, "explain")):
        raise UsageError("--explain needs a cnm model")
    for number, nearest in enumerate(ranker.kind.explain(ranker), 1):
        plain = f"{number:4}  {' '.join(word for word, _ in nearest)}"
        show(dumps({"measurement": number, "words": dict(nearest)}) if json else plain)
    return 0


def _spare_other_files(name: str | None, first_line: re.Pattern[bytes]) -> None:
    if name and Path(name).is_file():
        with open(name, "rb") as file:
            if (line := file.readline(4096)) and not first_line.fullmatch(line):
                raise InputError("will not replace this file, which `qnlpc rank` did not write", Location(name))
