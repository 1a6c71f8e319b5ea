import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from qnlpc.drawing.report import MAX_SENTENCES

HOSTILE = "<script>document.title='ran'</script> <img/src=missing.png> </pre></svg> 梟"


@pytest.fixture
def lexicon(checkout):
    return "--lexicon", checkout / "examples/lexicons/wildlife.lex"


def rows(page):
    found = re.findall(r"<tr><th>([^<]*)</th>(<td.*)</tr>", page)
    return {name: re.findall(r">([^<]*)</td>", cells) for name, cells in found}


def test_every_pass_is_shown_with_the_costs_of_what_is_written(qnlpc, lexicon):
    Path("in.txt").write_text("The hungry fox waits near the barn.\n")
    options = "in.txt", *lexicon, "--rewrite", "determiner", "-O3"
    qnlpc("compile", *options, "--report", "page.html", "-o", "out")
    page, qasm = Path("page.html").read_text(), Path("out/0001.qasm").read_text()
    assert qnlpc("compile", *options).out == qasm
    shown = re.findall(r"<summary>(.*?)</summary>|<b>(.*?)</b> changed nothing", page)
    passes = re.search(r"Passes: (.*?);", page)[1].split(", ")
    assert passes[0] == "determiner" and passes[-1] == "rescale-edges"
    assert ["".join(names) for names in shown] == ["CCG derivation", "discocat", *passes]

    qubits, _, cx, postselections, success, *_ = rows(page)["rescale-edges"]
    assert f"qreg q[{qubits}];" in qasm
    assert int(cx) == len(re.findall(r"(?m)^c[xz] ", qasm)) + 2 * qasm.count("\ncrz(")
    assert int(postselections) == len(json.loads(Path("out/manifest.json").read_text())["sentences"][0]["postselect"])
    from qiskit import qasm2
    from qiskit_aer import AerSimulator

    counts = AerSimulator().run(qasm2.loads(qasm), shots=20_000, seed_simulator=1).result().get_counts()
    kept = sum(count for bits, count in counts.items() if "1" not in bits.split()[-1])
    assert abs(kept - 20_000 * float(success)) < 4 * kept**0.5
    assert int(rows(page)["determiner, then iqp"][0]) > int(rows(page)["iqp"][0]) > int(qubits)


def test_a_large_corpus_is_compiled_whole_and_shown_in_part(qnlpc, lexicon):
    Path("in.txt").write_text("Owls hunt zebras.\n" + "Owls hunt mice.\n" * 40)
    outcome = qnlpc("compile", "in.txt", *lexicon, "-O0", "--report", "page.html", status=1)
    assert outcome.out.count("OPENQASM") == 40
    page = Path("page.html").read_text()
    assert page.count("<section") == MAX_SENTENCES
    assert "the first 25 of 40 sentences" in page and "the first 25 of 40 sentences" in outcome.err


def test_a_classical_ansatz_has_a_report(qnlpc, lexicon):
    Path("in.txt").write_text("Owls hunt mice.\n")
    qnlpc("compile", "in.txt", *lexicon, "--ansatz", "tensor", "--emit", "ir-network", "--report", "page.html")
    assert "tensor" in rows(Path("page.html").read_text())


def test_no_other_file_is_lost(qnlpc, lexicon):
    Path("in.txt").write_text("Owls hunt zebras.\n")
    Path("page.html").write_text("earlier")
    assert ".html" in qnlpc("compile", "in.txt", *lexicon, "--report", "notes.txt", status=2).err
    qnlpc("compile", "in.txt", *lexicon, "--report", "page.html", status=1)
    assert Path("page.html").read_text() == "earlier"


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium on PATH")
def test_a_browser_shows_the_page_and_keeps_text_as_text(qnlpc, tmp_path):
    Path("in.txt").write_text(HOSTILE + "\n", encoding="utf-8")
    qnlpc("compile", "in.txt", "--reader", "stairs", "--pretokenised", "--report", "page.html")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}/profile", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    assert "<title>qnlpc report</title>" in dom
    assert "&lt;img/src=missing.png&gt;</text>" in dom and "梟</text>" in dom
    assert not {"script", "img", "iframe", "object", "image", "use"} & set(re.findall(r"<(\w+)", dom))
    assert set(re.findall(r'(?:href|src)="([^"]*)"', dom)) == {"#s1", "data:,"}
    assert "url(" not in dom and "@import" not in dom
