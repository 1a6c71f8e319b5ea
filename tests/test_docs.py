"""Run the `sh` and `python` blocks of each page in order, as a reader would."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
TUTORIAL = CHECKOUT / "docs/tutorial.md"
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def with_our_command_and_tools(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.syspath_prepend(CHECKOUT / "tools")


def test_the_tutorial_runs_and_shows_its_output(tmp_path):
    """Our own sentences stand in for the film reviews, so only the output before those is compared."""
    from tutorial_output import with_output

    rows = [
        line.split(maxsplit=1) for line in (CHECKOUT / "examples/corpora/topics-train.txt").read_text().splitlines()
    ]
    for topic, label in {"music": "pos", "garden": "neg"}.items():
        (tmp_path / f"rt-polarity.{label}").write_text("".join(f"{text}\n" for name, text in rows * 4 if name == topic))
    shown = TUTORIAL.read_text("utf-8")
    found = with_output(shown, tmp_path)
    assert found.partition("## Real text")[0] == shown.partition("## Real text")[0], "run tools/tutorial_output.py"
    assert "estimated cost" in found


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != TUTORIAL and BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True, stdin=subprocess.DEVNULL)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_lists_every_option():
    from command_reference import PAGE, reference

    options = re.compile(r"^\| `([-\w]+)`|^## (.*)", re.MULTILINE)
    assert options.findall(PAGE.read_text("utf-8")) == options.findall(reference()), "run tools/command_reference.py"


def test_the_docstrings_examples_run():
    sources = [
        path
        for folder in ("ir", "grammars", "passes", "backends", "qnlpc")
        for path in (CHECKOUT / folder).rglob("*.py")
    ]
    names = [
        ".".join(path.relative_to(CHECKOUT).with_suffix("").parts)
        for path in sources
        if ">>> " in path.read_text("utf-8")
    ]
    results = [doctest.testmod(importlib.import_module("qnlpc." + name.removeprefix("qnlpc."))) for name in names]
    assert results and all(attempted and not failed for failed, attempted in results)


def test_the_site_builds_without_a_warning(tmp_path):
    """Sphinx warns of a link to a heading that does not exist, and of a page that no other lists."""
    command = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--quiet", "--conf-dir", "docs", ".", tmp_path]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "The optimised circuit, with its angles" in (tmp_path / "docs/reference.html").read_text("utf-8")
