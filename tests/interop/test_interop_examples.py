import runpy
import tomllib

import numpy as np
import pytest


@pytest.fixture
def example(checkout, capsys):
    def run(name):
        runpy.run_path(str(checkout / "examples/interop" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_pytket(example):
    assert "after: 2 qubits, 7 CX, 7 symbols" in example("pytket_pass.py")


def test_qiskit(example):
    after = example("qiskit_pass.py").splitlines()[1]
    assert after.startswith("after: 1 qubit(s), 4000 shots kept")
    assert float(after.split()[-1]) == pytest.approx(np.sin(0.5) ** 2, abs=0.03)


def test_pyzx(example):
    assert example("pyzx_graph.py").startswith("same tensor: True\nOPENQASM 2.0;")


def test_lambeq(example):
    pytest.importorskip("lambeq")
    rows = [line.split("[")[1].strip("]").split() for line in example("lambeq_model.py").splitlines()[:3]]
    np.testing.assert_allclose(np.array(rows, float), np.array([rows[0]] * 3, float), atol=2e-6)


def test_discopy(example):
    pytest.importorskip("discopy")
    diagram, program = example("discopy_diagram.py").split("\n", 1)
    assert "owl" in diagram and "the" not in diagram and program.startswith("OPENQASM")


def test_pennylane(example):
    pytest.importorskip("pennylane")
    before, after = (float(line.split()[-1]) for line in example("pennylane_gradient.py").splitlines())
    assert after > before


def test_tensornetwork(example):
    pytest.importorskip("tensornetwork")
    names, vector = example("tensornetwork_nodes.py").splitlines()
    assert "'small'" in names and len(vector.strip("[]").split()) == 3


def test_a_plug_in_is_found_through_its_entry_points(qnlpc, checkout, tmp_path, monkeypatch):
    """The metadata is written as an installer would write it."""
    source = checkout / "examples/plugin"
    groups = tomllib.loads((source / "pyproject.toml").read_text())["project"]["entry-points"]
    metadata = tmp_path / "site/qnlpc_example_plugin-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: qnlpc-example-plugin\nVersion: 1.0\n")
    sections = [f"[{group}]\n{name} = {value}\n" for group, points in groups.items() for name, value in points.items()]
    (metadata / "entry_points.txt").write_text("".join(sections))
    monkeypatch.syspath_prepend(metadata.parent)
    monkeypatch.syspath_prepend(source)
    (tmp_path / "in.txt").write_text("owls really hunt\nowls hunt\n")

    command = ["run", "in.txt", "--json", "--rewrite", "drop-intensifiers", "--ansatz", "ry-ladder"]
    with_word, without = (row["probabilities"] for row in qnlpc(*command, "--backend", "numpy").rows)
    assert with_word == pytest.approx(without)
    for row in qnlpc(*command, "--backend", "qiskit-basic", "--shots", "600").rows:
        assert row["probabilities"] == pytest.approx(without, abs=4 * 0.5 / np.sqrt(row["kept"]))
