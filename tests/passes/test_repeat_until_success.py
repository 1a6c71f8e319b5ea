import json

import numpy as np
import pytest
import qiskit.qasm3
from oracles import circuit_weights
from qiskit_aer import AerSimulator

from qnlpc import Compiler, QnlpcError
from qnlpc.backends.repeat_cost import log_expected_cx
from qnlpc.backends.repeating import RepeatingTemplate
from qnlpc.ir import Angle, Circuit, Op, Pregroup, parse_type

TYPES = ["n n.l", "n", "n.r s n.l", "n n.l", "n"]
CUPS = ((0, 3), (1, 2), (5, 6), (7, 8))
SENTENCE = Pregroup(("old", "owls", "hunt", "small", "mice"), tuple(map(parse_type, TYPES)), CUPS)
SHOTS = 1000


def run_on_aer(program):
    counts = AerSimulator(seed_simulator=1).run(qiskit.qasm3.loads(program), shots=SHOTS).result().get_counts()
    return {key: count / SHOTS for key, count in counts.items()}


@pytest.mark.parametrize(
    "options",
    [{"level": 3}, {"level": 2}, {"rewrite": "curry", "ansatz": "sim4(discard=true)"}],
    ids=str,
)
def test_aer_keeps_every_shot_and_finds_the_exact_distribution(options):
    compiler = Compiler(seed=3, **options)
    (sentence,) = compiler.parse([SENTENCE])
    shares = run_on_aer(compiler.qasm(sentence, repeat=True))
    weights = circuit_weights(Compiler(seed=3, **options | {"level": 0}).circuit(sentence))
    assert set(shares) == {"0 0", "0 1"}
    assert shares["0 1"] == pytest.approx(weights[1] / weights.sum(), abs=4 * 0.5 / np.sqrt(SHOTS))


def chain(count):
    types = (parse_type("n n.l"),) * count + (parse_type("n"),)
    words = tuple(f"w{place}" for place in range(count + 1))
    return Pregroup(words, types, tuple((2 * i + 1, 2 * i + 2) for i in range(count)))


def test_a_tall_tree_is_prepared_in_parts_and_still_gives_its_distribution_on_aer():
    compiler = Compiler(seed=0, level=3)
    (sentence,) = compiler.parse([chain(9)])
    plain, balanced = compiler.circuit(sentence), compiler.circuit(sentence, repeat=True)
    assert balanced.log_scale > plain.log_scale
    weights = circuit_weights(plain)
    np.testing.assert_allclose(circuit_weights(balanced), weights)
    shares = run_on_aer(compiler.qasm(sentence, repeat=True))
    assert shares["0 1"] == pytest.approx(weights[1] / weights.sum(), abs=4 * 0.5 / np.sqrt(SHOTS))


def test_the_cost_of_a_chain_is_far_from_exponential():
    compiler = Compiler(level=3)
    (sentence,) = compiler.parse([chain(128)])
    in_order, balanced = (log_expected_cx(compiler.circuit(sentence, repeat=repeat)) for repeat in (False, True))
    assert balanced < in_order / 3


def test_a_bag_of_words_is_merged_in_pairs():
    compiler, text = Compiler(reader="spiders"), " ".join(f"w{place}" for place in range(64))
    in_order, balanced = (compiler.circuit(text, repeat=repeat) for repeat in (False, True))
    np.testing.assert_allclose(circuit_weights(balanced), circuit_weights(in_order))
    assert log_expected_cx(balanced) < log_expected_cx(in_order) / 2


def attempt(qubit, ancilla, chance):
    """One CX, and a post-selection that succeeds with the given chance."""
    angle = Angle(2 * np.arccos(np.sqrt(chance)))
    return Op("ry", (ancilla,), angle), Op("cx", (ancilla, qubit)), Op("postselect", (ancilla,))


def test_a_failure_repeats_only_its_own_subtree():
    ops = (*attempt(0, 1, 0.5), *attempt(2, 3, 0.25), Op("cx", (0, 2)), *attempt(0, 4, 0.1))
    circuit = Circuit(5, ops, (0, 2))
    assert np.exp(log_expected_cx(circuit)) == pytest.approx((1 / 0.5 + 1 / 0.25 + 2) / 0.1)
    (outer,) = [step for step in qiskit.qasm3.loads(RepeatingTemplate(circuit, 3).bound(())) if step.is_control_flow()]
    assert outer.operation.blocks[0].count_ops()["while_loop"] == 2


def test_the_forecast_cost_is_what_running_the_program_costs():
    compiler = Compiler(seed=3, level=3)
    (sentence,) = compiler.parse([SENTENCE])
    program = qiskit.qasm3.loads(compiler.qasm(sentence, repeat=True))
    random, gates = np.random.default_rng(0), []

    def compiled(block, places):
        steps = []
        for step in block.data:
            on = [places[block.find_bit(qubit).index] for qubit in step.qubits]
            if step.is_control_flow():
                steps.append((step.name, on, compiled(step.operation.blocks[0], on)))
            else:
                whole = qiskit.quantum_info.Operator(np.eye(2**program.num_qubits))
                parts = [np.diag([1, 0]), np.diag([0, 1]) if step.name == "measure" else np.array([[0, 1], [0, 0]])]
                parts = parts if step.name in ("measure", "reset") else [step.operation]
                steps.append((step.name, on, [whole.compose(part, on).data for part in parts]))
        return steps

    def run(steps, state, retry):
        for name, on, parts in steps:
            if name == "while_loop":
                while retry:
                    state, retry = run(parts, state, retry)
                continue
            gates[-1] += len(on) == 2
            outcome = len(parts) == 2 and int(random.random() > np.linalg.norm(parts[0] @ state) ** 2)
            state = parts[outcome] @ state
            state, retry = state / np.linalg.norm(state), outcome if name == "measure" else retry
        return state, retry

    steps = compiled(program, range(program.num_qubits))
    for _ in range(100):
        gates.append(0)
        run(steps, np.eye(2**program.num_qubits)[0], 0)
    forecast = np.exp(log_expected_cx(compiler.circuit(sentence, repeat=True)))
    assert np.mean(gates) == pytest.approx(forecast, abs=4 * np.std(gates) / np.sqrt(len(gates)))


def test_inputs_cannot_be_prepared_again():
    with pytest.raises(QnlpcError, match="inputs"):
        RepeatingTemplate(Circuit(1, (), (0,), inputs=(0,)), 3)


@pytest.fixture
def sentence_file(tmp_path):
    record = {"words": SENTENCE.words, "types": [type_.split() for type_ in TYPES], "cups": CUPS}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    return "in.jsonl"


def test_the_command_declares_inputs_until_it_has_angles(qnlpc, sentence_file):
    done = qnlpc("compile", sentence_file, "--repeat-until-success", "-O3")
    assert len(qiskit.qasm3.loads(done.out).parameters) == 10 and "-O3 needs angles" in done.err
    refusal = qnlpc("compile", sentence_file, "--repeat-until-success", "--emit", "qasm2", status=2).err
    assert "goes with --emit qasm3 or qir" in refusal


@pytest.mark.parametrize("options", [["-O3"], ["--passes", "determiner,iqp,zx"]])
def test_stats_agree_with_the_written_programs(qnlpc, sentence_file, tmp_path, options):
    from oracles import qasm_weights

    assert "success probability" in qnlpc("compile", sentence_file, *options, "--stats", "-o", "after").err
    qnlpc("compile", sentence_file, "-O0", "-o", "before")
    stats = json.loads((tmp_path / "after/manifest.json").read_text())["sentences"][0]["stats"]
    for stage, figures in stats.items():
        (entry,) = json.loads((tmp_path / stage / "manifest.json").read_text())["sentences"]
        program = (tmp_path / stage / entry["file"]).read_text()
        circuit = qiskit.qasm2.loads(program)
        flat = qiskit.transpile(circuit, basis_gates=["cx", "u", "reset"], optimization_level=0)
        assert figures["success"] == pytest.approx(qasm_weights(program, entry).sum())
        assert figures["shots_per_sample"] == pytest.approx(1 / figures["success"])
        assert (figures["qubits"], figures["cx"]) == (circuit.num_qubits, flat.count_ops()["cx"])
        assert (figures["depth"], figures["postselections"]) == (circuit.depth(), len(entry["postselect"]))
