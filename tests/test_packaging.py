import os
import shutil
import subprocess
import sys
import zipfile

import pytest

FOLDERS = ["ir", "grammars", "passes", "backends", "qnlpc"]
HEAVY = ["dask", "matplotlib", "networkx", "pandas", "pytket", "pyzx", "qiskit", "scipy", "sklearn", "sympy", "torch"]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_qnlpc_loads_nothing():
    assert run(sys.executable, "-c", "import qnlpc, sys; print('numpy' in sys.modules)") == "False\n"


@pytest.fixture(scope="module")
def repository(checkout, tmp_path_factory):
    """A copy of the sources, so that building leaves nothing in the checkout."""
    copy = tmp_path_factory.mktemp("repository")
    for name in FOLDERS:
        shutil.copytree(checkout / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(checkout / name, copy)
    for arguments in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "."],
    ):
        run("git", *arguments, cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_does_the_whole_job_without_extras(checkout, repository, tmp_path, source):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
        tracked = [name for name in run("git", "ls-files", cwd=repository).splitlines() if "/" in name]
        packed = {name for name in zipfile.ZipFile(requirement).namelist() if ".dist-info/" not in name}
        assert packed == {"qnlpc/" + name.removeprefix("qnlpc/") for name in tracked}
    site = tmp_path / "site"
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, requirement)
    (site / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({HEAVY}))")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert run(sys.executable, "-c", "import qnlpc.ir; print(qnlpc.ir.__file__)", **outside).startswith(str(site))

    corpus, qnlpc = checkout / "examples/corpora/topics-train.txt", [sys.executable, site / "bin/qnlpc"]
    run(*qnlpc, "train", corpus, "-o", "model", "--epochs", 2, **outside)
    run(*qnlpc, "compile", corpus, "--model", "model", "-O3", "-o", "out", **outside)
    assert (tmp_path / "out/0001.qasm").read_text().startswith("OPENQASM 2.0;")
    examples = checkout / "examples"
    results = run(
        *qnlpc, "run", examples / "corpora/dutch.txt", "--lexicon", examples / "lexicons/dutch.lex", **outside
    )
    assert len(results.splitlines()) == 4
