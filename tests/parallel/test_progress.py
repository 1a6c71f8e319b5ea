import io
import os
import re
from pathlib import Path

import pytest
from rich.console import Console
from rich.progress import Progress

from qnlpc import Compiler
from qnlpc.cli.progress import with_progress
from qnlpc.parallel import emitted, evaluated


@pytest.fixture
def shown(tmp_path, monkeypatch):
    """What the bar says once each item is done."""
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("owls hunt\n\nmice hide\n")
    Path("b.txt").write_text("bats fly\r", "utf-16")
    frames, update = [], Progress.update

    def record(progress, *arguments, **fields):
        update(progress, *arguments, **fields)
        with progress.console.capture() as frame:
            progress.console.print(progress.get_renderable())
        frames.append(re.search(r"([\d/]+) +(\d+%)?", frame.get()).groups())

    def run(items, total=None, files=()):
        list(with_progress(items, "working", total, files, Console(file=io.StringIO())))
        return frames

    monkeypatch.setattr(Progress, "update", record)
    return run


@pytest.mark.parametrize("job", [emitted, evaluated, lambda compiler, files: compiler.read(*files)])
def test_files_are_measured_in_lines(shown, job):
    files = ["a.txt", "b.txt"]
    assert shown(job(Compiler(reader="spiders"), files), files=files) == [("1", "25%"), ("2", "75%"), ("3", "100%")]


def test_a_known_total_is_shown(shown):
    assert shown("ab", total=2) == [("1/2", "50%"), ("2/2", "100%")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_read_for_its_length(shown):
    os.mkfifo("pipe")
    assert shown("ab", files=["pipe"]) == [("1", None), ("2", None)]
