"""QLM, QLM-QE and QINM against BM25. Needs DATA/cranfield/{cran.all.1400,cran.qry,cranqrel}.

Cranfield has no split. Every third query is the dev set, on which the settings were chosen; the rest are the test.
QINM ranks the unigram model's best hundred documents again. It is cross-validated over the test queries, in five
folds, and the dev queries choose the epoch.
"""

import re
from pathlib import Path

from common import parser, row

from qnlpc import train
from qnlpc.corpus import Example
from qnlpc.ir.errors import Location
from qnlpc.textfiles import read_text
from qnlpc.zoo import runs
from qnlpc.zoo.ranking import retriever, search

PAIRS = "subsets=2,window=1,rounds=1"
KINDS = ["bm25(k1=2)", "qlm(subsets=1)", "qlm", f"qlm({PAIRS})", f"qlm-qe({PAIRS},terms=40,share=0.7)", "qinm"]
FOLDS, RERANKED = 5, 100


def entries(path: Path) -> dict[str, str]:
    """The text after each `.W`. The judgements number entries by position, not by their `.I`."""
    records = re.split(r"(?m)^\.I .*\n", read_text(path))[1:]
    return {str(number): record.partition(".W")[2] for number, record in enumerate(records, 1)}


def cross_validated(kind: str) -> runs.Run:
    """Below the documents that are ranked again, the unigram model's order stays."""
    unigram = dict(search(retriever("qlm(subsets=1)"), [*test, *dev], documents, arguments.depth))

    def rows(queries: list[Example]) -> list[tuple[str, str, int]]:
        found = ((query, name) for query in queries for name in list(unigram[query.label])[:RERANKED])
        return [(query.text, documents[name], judgements[query.label].get(name, 0)) for query, name in found]

    run = {}
    for fold in range(min(FOLDS, len(test))):
        others = [query for place, query in enumerate(test) if place % FOLDS != fold]
        model = train(rows(others), rows(dev), kind=kind, vectors=arguments.vectors, epochs=arguments.epochs)
        for name, scores in search(model, test[fold::FOLDS], documents, RERANKED, first=retriever("qlm(subsets=1)")):
            order = dict.fromkeys([*scores, *unigram[name]])
            run[name] = {document: -float(rank) for rank, document in enumerate(order)}
    return run


options = parser(__doc__)
options.add_argument("--kinds", nargs="+", default=KINDS)
options.add_argument("--dev", action="store_true", help="score the dev queries, with the kinds that are not trained")
options.add_argument("--epochs", type=int, default=2)
options.add_argument("--depth", type=int, default=1000)
arguments = options.parse_args()
folder = arguments.data / "cranfield"
# Two documents are empty.
documents = {name: text for name, text in entries(folder / "cran.all.1400").items() if text.strip()}
queries = [Example(text, Location("cran.qry"), name) for name, text in entries(folder / "cran.qry").items()]
dev, test = queries[2::3], [query for place, query in enumerate(queries) if place % 3 != 2]
judgements: runs.Judgements = {}
for query, document, grade in map(str.split, read_text(folder / "cranqrel").strip().split("\n")):
    judgements.setdefault(query, {})[document] = int(int(grade) > 0)
for kind in arguments.kinds:
    if not kind.startswith("qinm"):
        run = dict(search(retriever(kind), dev if arguments.dev else test, documents, arguments.depth))
    elif arguments.dev:
        continue
    else:
        run = cross_validated(kind)
    found = runs.measure(run, judgements)
    row(f"`{kind}`", f"Cranfield, {found['queries']} queries, MAP", f"{found['map']:.3f}")
