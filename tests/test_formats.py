"""What a release stored opens whole, and gives the results that the release itself gave."""

import json
import shutil
from pathlib import Path

import pytest

from qnlpc import Compiler, Model
from qnlpc.grammars.english import EnglishParser
from qnlpc.ir import from_text, to_text
from qnlpc.similarity import make_pairs, overlaps

FORMATS = Path(__file__).parent / "formats"
FIRST = FORMATS / "version-1"
MODELS = sorted(FORMATS.glob("*/*.model"))
MISPARSED = {unit.ir.words: unit.ir for unit in from_text((FIRST / "misparsed.ir").read_text(encoding="utf-8"))}


@pytest.fixture(autouse=True)
def old_mistakes(monkeypatch):
    """The stored results are for the releases' own parses, so a text that they got wrong is parsed as they did."""
    parse, readings = EnglishParser.parse, EnglishParser.readings
    monkeypatch.setattr(EnglishParser, "parse", lambda *given: [MISPARSED.get(d.words, d) for d in parse(*given)])
    monkeypatch.setattr(
        EnglishParser, "readings", lambda *given: [[] if r[0].words in MISPARSED else r for r in readings(*given)]
    )


def check(model, path):
    ((job, rows),) = json.loads(path.with_name("expected.json").read_text())[path.stem].items()
    if job == "predict":
        for found, row in zip(model.predict([row["text"] for row in rows]), rows, strict=True):
            assert found.label == pytest.approx(row["label"])
            assert found.probabilities == pytest.approx(row["probabilities"], abs=1e-6)
    elif job == "score":
        assert model.score([row["pair"] for row in rows]) == pytest.approx([row["score"] for row in rows], abs=1e-4)
    else:
        compiler = Compiler(model=model)
        found = overlaps(compiler, make_pairs(compiler, [row["pair"] for row in rows]))
        assert [value for _, value in found] == pytest.approx([row["overlap"] for row in rows])


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_gives_its_results_also_when_saved_again(path, tmp_path):
    model = Model.load(path)
    check(model, path)
    model.save(tmp_path / "again")
    check(Model.load(tmp_path / "again"), path)


def test_stored_ir_stays_readable():
    text = (FIRST / "levels.ir").read_text(encoding="utf-8")
    units = from_text(text)
    assert [type(unit.ir).__name__ for unit in units] == ["Derivation", "Pregroup", "Diagram", "Circuit", "Network"]
    assert to_text(*units) == text


def test_a_stored_manifest_tells_which_files_may_be_replaced(qnlpc):
    shutil.copytree(FIRST / "circuits", "circuits")
    Path("one.txt").write_text("Owls hunt mice.\n")
    qnlpc("compile", "one.txt", "--model", FIRST / "lexicon.model", "-o", "circuits")
    assert sorted(path.name for path in Path("circuits").iterdir()) == ["0001.qasm", "manifest.json"]
    stored, new = (json.loads(Path(folder, "manifest.json").read_text()) for folder in (FIRST / "circuits", "circuits"))
    assert new["labels"] == stored["labels"]
    assert new["sentences"][0]["outputs"] == stored["sentences"][0]["outputs"]


@pytest.mark.parametrize(
    ("version", "costs"),
    [(1, [("H2-1", 23.64, None)]), (2, [("Helios-1", 29.74, 29.59), ("ibm_heron", 2.05, 2.05)])],
)
def test_stored_job_records_give_their_results(qnlpc, monkeypatch, version, costs):
    folder = FORMATS / f"version-{version}"
    monkeypatch.setenv("QNLPC_JOBS_DIR", str(shutil.copytree(folder / "jobs", "jobs")))
    runs = sorted(qnlpc("jobs", "--json").rows, key=lambda run: run["backend"])
    assert [(run["backend"], round(run["cost"], 2), run["billed"] and round(run["billed"], 2)) for run in runs] == costs
    rows = [row for run in runs for row in qnlpc("jobs", "fetch", run["id"], "--json").rows]
    for row, stored in zip(rows, map(json.loads, (folder / "jobs.jsonl").read_text().splitlines()), strict=True):
        assert {name: row[name] for name in stored} == stored
