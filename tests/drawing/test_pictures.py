import io
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import typst
from PIL import Image
from rich.cells import cell_len

from qnlpc import Compiler, draw
from qnlpc.drawing.angles import angle_label
from qnlpc.ir import Angle, Circuit, Op, Pregroup, Simple, to_text
from qnlpc.ir.errors import LimitError, UsageError
from qnlpc.ir.gates import GATES

ODD = ("<script>alert(1)</script>", "$5", "50%", r"\input{x}", "a_b^c", "]]>&amp;", "梟が", "🦉", "הינשוף")


def words_in_a_row(words):
    return Pregroup(tuple(words), ((Simple("n"),),) * len(words), ())


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.fixture
def wildlife(checkout):
    return checkout / "examples/corpora/wildlife.txt", "--lexicon", checkout / "examples/lexicons/wildlife.lex"


@pytest.fixture
def compiler(checkout):
    return Compiler(lexicon=str(checkout / "examples/lexicons/wildlife.lex"), level=1)


def test_the_documented_commands_give_the_pictures_in_the_docs(checkout, qnlpc):
    Path("examples").symlink_to(checkout / "examples")
    page = (checkout / "docs/pictures.md").read_text()
    for command in re.findall(r"(?m)^qnlpc (draw .* -o images/.*)$", page.replace("\\\n", "")):
        qnlpc(*shlex.split(command))
    assert Path("images/sentence.svg").exists()
    for name in re.findall(r"\]\((images/\S+)\)", page):
        assert Path(name).read_text() == (checkout / "docs" / name).read_text()


def test_odd_words_stay_text():
    picture = draw(words_in_a_row(ODD))
    assert [text for text in texts(picture.svg()) if text != "n"] == list(ODD)
    assert not ElementTree.fromstring(picture.svg()).findall(".//{*}script")
    assert len({cell_len(row) for row in picture.text().splitlines()[:3]}) == 1
    for escaped in (r"{\$5}", r"{50\%}", r"{\textbackslash{}input\{x\}}", r"{a\_b\textasciicircum{}c}"):
        assert escaped in picture.tikz()


def test_control_characters_are_spelt_out_and_long_words_cut():
    picture = draw(words_in_a_row(["\x1b[2J", "a\nb", "\u202e", "\ud800", "x" * 5000]))
    spelt = [r"\x1b[2J", r"a\nb", r"\u202e", r"\ud800", "x" * 79 + "…"]
    assert [text for text in texts(picture.svg().encode()) if text != "n"] == spelt
    assert picture.text().splitlines()[1].replace("│", " ").split() == spelt


def test_a_derivation_has_a_line_under_each_phrase(compiler):
    (sentence,) = compiler.parse("The mouse that the owl fears is small")
    derivation = sentence.parse.derivation
    svg = ElementTree.fromstring(draw(sentence, "ccg").svg())
    words = [float(node.get("x")) for node in svg.findall(".//{*}text") if node.get("font-size") == "14"]
    covered = []
    for path in svg.findall(".//{*}path"):
        left, _, right, _ = map(float, re.findall(r"[\d.]+", path.get("d")))
        under = [index for index, x in enumerate(sorted(words)) if left <= x <= right]
        covered.append((under[0], under[-1]))
    assert covered == derivation.spans()
    assert {">", "<", ">B", ">T", "S[dcl]"} <= set(texts(draw(derivation).svg()))


@pytest.mark.parametrize("stage", ["ccg", "diagram", "steps", "zx", "circuit"])
def test_every_stage_has_every_format(qnlpc, wildlife, stage):
    for suffix in ("svg", "png", "pdf", "tex"):
        qnlpc("draw", *wildlife, "--stage", stage, "-o", f"out.{suffix}")
    assert ElementTree.parse("out.svg").findall(".//{*}path")
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")
    assert Image.open("out.png").convert("L").getextrema()[0] < 64
    assert re.fullmatch(
        r"(?s)\\documentclass.*\\begin\{(tikzpicture|quantikz)\}.*\\end\{document\}\n", Path("out.tex").read_text()
    )
    shown = qnlpc("draw", *wildlife, "--stage", stage, "--line", 1, "--ascii").out
    assert shown.isascii() and "hunt" in shown.partition("\n")[2]


@pytest.mark.parametrize("system_fonts", [True, False])
def test_a_png_has_its_words_in_it(monkeypatch, system_fonts):
    monkeypatch.setattr("qnlpc.drawing.rendering._fonts", lambda: typst.Fonts(include_system_fonts=system_fonts))
    with_word, without = (Image.open(io.BytesIO(draw(words_in_a_row([word])).png(1))) for word in ("oo", "  "))
    assert sum(with_word.convert("L").histogram()[:100]) > sum(without.convert("L").histogram()[:100]) + 10


def page_size(pdf):
    return [float(side) for side in re.search(rb"/MediaBox ?\[0 0 ([\d.]+) ([\d.]+)", pdf).groups()]


@pytest.mark.parametrize("stage", ["diagram", "circuit"])
def test_a_figure_takes_the_size_asked_for(compiler, stage):
    picture = draw("Owls hunt mice", stage, compiler=compiler)
    width, height = page_size(picture.pdf())
    assert page_size(picture.sized(width="5.08cm").pdf()) == pytest.approx([144, 144 * height / width], abs=0.01)
    assert page_size(picture.sized(width=9).sized(height=1).pdf()) == pytest.approx([72 * width / height, 72], abs=0.01)
    assert Image.open(io.BytesIO(picture.sized(width="300px").png(2))).width == 600


def test_a_font_size_is_that_of_the_words(qnlpc, wildlife):
    qnlpc("draw", *wildlife, "-o", "small.svg", "--font-size", 7)
    svg = ElementTree.parse("small.svg").getroot()
    points_per_unit = float(svg.get("width").removesuffix("pt")) / float(svg.get("viewBox").split()[2])
    (word,) = [node for node in svg.findall(".//{*}text") if node.text == "hunt"]
    assert float(word.get("font-size")) * points_per_unit == pytest.approx(7, abs=0.01)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_latex_compiles_an_equation_at_its_size(compiler, tmp_path):
    draw(["Owls hunt mice", "Mice hunt owls"], compiler=compiler, between="≠").sized(width=2).save(tmp_path / "a.tex")
    plain_objects = r"\pdfobjcompresslevel=0\input{a}"
    subprocess.run(["pdflatex", "-interaction=batchmode", plain_objects], cwd=tmp_path, check=True, capture_output=True)
    assert page_size((tmp_path / "a.pdf").read_bytes())[0] == pytest.approx(144 + 2 * 4, abs=0.2)


def test_steps_make_an_equation_and_a_gif(compiler, tmp_path):
    picture = draw("Owls hunt mice", "steps", compiler=compiler)
    assert [text for text in texts(picture.svg()) if text in ("→", "hunt")] == ["hunt", "→", "hunt"]
    picture.save(tmp_path / "steps.gif", scale=1)
    assert Image.open(tmp_path / "steps.gif").n_frames == 2
    assert Image.open(io.BytesIO(picture.sized(width="100px").gif(1))).width == 100
    assert " ≠ " in str(draw(["Owls hunt mice", "Mice hunt owls"], compiler=compiler, between="≠"))


def test_circuits_show_symbols_until_the_angles_are_given(compiler, qnlpc, wildlife):
    picture = draw("Owls hunt mice", "circuit", compiler=compiler)
    assert picture.key == "θ₀–θ₂ owls, θ₃–θ₄ hunt, θ₅–θ₇ mice"
    assert sorted(re.findall("θ(.)", picture.text())) == list("₀₁₂₃₄₅₆₇")
    assert picture.text().count("⟨0|") == picture.tikz().count(r"\langle 0|") == 2
    assert sorted(re.findall(r"theta_\{(\d)\}", picture.tikz())) == list("01234567")
    assert picture.svg() == picture.svg()
    Path("angles.json").write_text(
        json.dumps(
            [
                {"word": word, "type": type_, "angles": [0.25] * count}
                for word, type_, count in (("owls", "n", 3), ("hunt", "n.r s n.l", 2), ("mice", "n", 3))
            ]
        )
    )
    shown = qnlpc("draw", *wildlife, "--line", 1, "--stage", "circuit", "-O0", "--params", "angles.json").out
    assert shown.count("(0.25)") == 8 and "θ" not in shown


def test_every_gate_can_be_drawn():
    ops = [Op(name, tuple(range(gate.width)), Angle(0.5) if gate.frequency else None) for name, gate in GATES.items()]
    ops += [Op("postselect", (1,)), Op("reset", (1,)), Op("discard", (2,))]
    picture = draw(Circuit(3, tuple(ops), (0, 1)))
    rotations = sum(bool(gate.frequency and gate.width) for gate in GATES.values())
    assert picture.text().count("0.5") == picture.tikz().count("(0.5)") == rotations
    assert not re.search(r"p\d", picture.tikz())


def test_a_circuit_past_the_limits_is_refused():
    with pytest.raises(LimitError, match="TeX takes 200"):
        draw(Circuit(1, (Op("h", (0,)),) * 300, (0,))).tikz()
    with pytest.raises(LimitError, match="3,001 operations"):
        draw(Circuit(1, (Op("h", (0,)),) * 3001, (0,)))


def test_a_zx_graph_shows_its_phases_in_radians():
    circuit = Circuit(1, (Op("h", (0,)), Op("rz", (0,), Angle(0.3)), Op("rx", (0,), Angle(math.pi / 4))), (0,))
    picture = draw(circuit, "zx")
    assert "Z(0.3)" in picture.text() and "Z(π/4)" in picture.text()
    assert r"{$\pi/4$}" in picture.tikz()


@pytest.mark.parametrize(
    ("angle", "label"),
    [
        (Angle(), "0"),
        (Angle(-1.5 * math.pi), "−3π/2"),
        (Angle(1e-12), "1e−12"),
        (Angle(1.0, ((3, -0.5), (12, 0.123))), "−θ₃/2+0.123θ₁₂+1"),
    ],
)
def test_angle_labels(angle, label):
    assert angle_label(angle) == label


def test_one_name_gets_one_sentence_and_a_pattern_gets_them_all(qnlpc, wildlife):
    assert "only the first sentence" in qnlpc("draw", *wildlife, "-o", "one.svg").err
    qnlpc("draw", *wildlife, "-o", "all/{line}.svg")
    qnlpc("draw", *wildlife, "--line", 8, "-o", "eight.svg")
    assert len(list(Path("all").iterdir())) == 10
    assert Path("one.svg").read_text() == Path("all/1.svg").read_text()
    assert Path("eight.svg").read_text() == Path("all/8.svg").read_text()
    assert qnlpc("draw", *wildlife).out.count("\nline ") == 9


def test_sentences_that_share_a_line_do_not_replace_each_other(qnlpc):
    Path("prose.txt").write_text("Owls hunt mice. Foxes sleep.\n\nHerons catch fish.\n")
    qnlpc("draw", "prose.txt", "--split-sentences", "-o", "all/{line}.svg")
    assert {path.stem: texts(path.read_text())[0] for path in Path("all").iterdir()} == {
        "1": "Owls",
        "1-2": "Foxes",
        "3": "Herons",
    }
    shown = qnlpc("draw", "prose.txt", "--split-sentences", "--line", 1).out
    assert "Owls" in shown and "Foxes" in shown and "Herons" not in shown


def test_a_level_asks_for_the_optimised_diagram(qnlpc, wildlife):
    assert "ᵀ" not in qnlpc("draw", *wildlife, "--line", 1).out
    assert "owlsᵀ" in qnlpc("draw", *wildlife, "--line", 1, "-O1").out


def test_textual_ir_is_drawn(qnlpc, compiler):
    Path("circuit.ir").write_text(to_text(compiler.lowered("Owls hunt mice")))
    assert "⟨0|" in qnlpc("draw", "circuit.ir", "--stage", "circuit").out


def test_bad_requests_are_named_and_write_nothing(qnlpc, wildlife):
    lexicon = wildlife[1:]
    Path("mixed.txt").write_text("Owls hunt zebras.\nOwls hunt mice.\n")
    assert "one of .svg" in qnlpc("draw", "mixed.txt", "-o", "notes.txt", status=2).err
    assert "no sentence on line 7" in qnlpc("draw", "mixed.txt", *lexicon, "--line", 7, status=1).err
    assert "mixed.txt:1:11" in qnlpc("draw", "mixed.txt", *lexicon, "-o", "a.svg", status=1).err
    assert "needs a CCG" in qnlpc("draw", "mixed.txt", "--reader", "spiders", "--stage", "ccg", status=1).err
    assert "needs a circuit" in qnlpc("draw", *wildlife, "--ansatz", "tensor", "--stage", "zx", status=2).err
    assert "above zero" in qnlpc("draw", *wildlife, "-o", "a.png", "--scale", 0, status=2).err
    for size, complaint in (["8,5cm"], "not a length"), (["0"], "from 1pt"), (["3", "--font-size", 9], "one of"):
        assert complaint in qnlpc("draw", *wildlife, "-o", "a.pdf", "--fig-width", *size, status=2).err
    assert "needs a file" in qnlpc("draw", *wildlife, "--fig-height", 2, status=2).err
    assert [path.name for path in Path().iterdir()] == ["mixed.txt"]
    assert "zebras" not in qnlpc("draw", "mixed.txt", *lexicon, "--line", 2).err
    with pytest.raises(UsageError, match="did you mean 'circuit'"):
        draw("Owls hunt mice", "circuits")
    with pytest.raises(UsageError, match="cannot draw a"):
        draw(3)


def test_a_notebook_shows_bare_ir_and_svg_needs_no_extra(wildlife, tmp_path):
    script = f"""
import sys
from IPython.core.interactiveshell import InteractiveShell
formatter = InteractiveShell.instance().display_formatter
import qnlpc
assert "qnlpc.drawing" not in sys.modules
sentence, = qnlpc.Compiler(lexicon={str(wildlife[2])!r}).parse("Owls hunt mice")
for item in sentence, sentence.ir, sentence.parse.derivation, sentence.parse.pregroup, qnlpc.draw(sentence):
    assert ">hunt<" in formatter.format(item)[0]["image/svg+xml"]
assert not {{"matplotlib", "qiskit", "pytket", "pyzx", "PIL", "resvg_py"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, env={**os.environ, "IPYTHONDIR": str(tmp_path)})
