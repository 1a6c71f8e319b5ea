import re
import subprocess
import sys

import pytest

CORPORA = {
    "truth_values": [],
    "mc": [
        "1 chef cooks soup .",
        "1 cook bakes fresh bread .",
        "0 student writes code .",
        "0 clever student fixes bugs .",
    ],
    "rp": ["0 bird that eats worms .", "0 fox that digs holes .", "1 food that birds eat .", "1 hole that foxes dig ."],
}


@pytest.mark.parametrize("name", CORPORA)
def test_an_experiment_reports_both_set_ups(checkout, tmp_path, name):
    for part in ("train", "test"):
        (tmp_path / f"{part}.txt").write_text("\n".join(CORPORA[name]))
    data = ["--data", tmp_path] if CORPORA[name] else []
    command = [sys.executable, checkout / f"examples/experiments/{name}.py", "--seeds", "1", *data]
    command += ["--noise"] * (name != "mc")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    training_errors = dict(re.findall(r"\| (Published|Default) \| none \| ([\d.]+)", done.stdout))
    assert training_errors.keys() == {"Published", "Default"}
    assert float(training_errors["Default"]) < 15
    assert done.stdout.count("| fake_bogota |") == (2 if name == "mc" else 0)
