"""Sentences side by side in one program."""

import math
from itertools import combinations

import numpy as np
import pytest
from devices.mock_services import fake_backend, ibm_program
from hypothesis import given
from hypothesis import strategies as st

from qnlpc import Compiler, DeviceSettings, Sampler
from qnlpc.backends.devices import DeviceTask, Limits, open_device
from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.sampling.orders import Order, plan_jobs

pytestmark = pytest.mark.usefixtures("logged_in")


def spelling(number, width):
    """A circuit on a line of qubits whose outcome is always this number."""
    bits = [int(bit) for bit in f"{number:0{width}b}"]
    changes = [Op("x", (qubit,)) for qubit, (a, b) in enumerate(zip([0, *bits], bits)) if a != b]
    carries = [Op("cx", (qubit, qubit + 1)) for qubit in range(width - 1)]
    return Circuit(width, (*changes, *carries), tuple(range(width)))


def reviews(count):
    """Circuits like the default model's, of 2 to 40 layers."""
    random = np.random.default_rng(0)

    def layer():
        return [*(Op("ry", (qubit,), Angle(random.normal(0, 0.1))) for qubit in (0, 1)), Op("cx", (1, 0))]

    layers = [[op for _ in range(2 + 2 * (number % 20)) for op in layer()] for number in range(count)]
    return [Circuit(2, (*ops, Op("discard", (1,))), (0,)) for ops in layers]


@pytest.fixture(scope="module")
def kingston():
    return open_device("fake_kingston")


@pytest.mark.parametrize(
    ("backend", "most_programs"), [("H2-1", 2), ("H2-1E", 10), ("Helios-1E", 10), ("ibm_heron", 6)]
)
def test_each_sentence_gets_its_own_bits_back(services, backend, most_programs):
    cases = [(number % (1 << width), width) for number, width in zip(range(5, 35), [2, 3, 4] * 10)]
    cases = cases[:8] if backend == "Helios-1E" else cases
    compiler = Compiler(level=0)
    sampler = Sampler(compiler, backend, DeviceSettings(shots=20, yes=True))
    sentences = compiler.parse([spelling(*case) for case in cases])
    assert sampler.estimate(sentences).programs <= min(most_programs, len(cases) / 2)
    assert [sample.counts[number] for sample, (number, _) in zip(sampler.sample(sentences), cases)] == [20] * len(cases)
    assert len(services.jobs) == 1


def test_the_qubits_that_are_reported_are_those_that_were_measured(qnlpc, corpus, services):
    line = ["run", *corpus.arguments, "--backend", "ibm_heron", "--shots", 50, "--json"]
    rows = qnlpc(*line, "--yes").rows
    [job] = services.jobs.values()
    [circuit] = [item.circuit for item in ibm_program(job["params"]).items]
    measured = sorted(circuit.find_bit(step.qubits[0]).index for step in circuit.data if step.clbits)
    assert sorted(qubit for row in rows for qubit in row["measured_qubits"][0]) == measured
    assert qnlpc(*line).rows == rows


def test_sites_are_good_and_apart(kingston):
    compiler, target = Compiler(level=0), fake_backend("fake_kingston").target
    circuits = [kingston.fit(compiler.circuit(each)) for each in [*reviews(20), spelling(5, 5), spelling(1, 3)]]
    tasks = [DeviceTask(circuit, (), 10) for circuit in circuits * 2]

    def steps(circuit):
        return [(step.name, tuple(circuit.find_bit(qubit).index for qubit in step.qubits)) for step in circuit.data]

    def errors(circuit):
        return -sum(math.log1p(-target[name][qubits].error) for name, qubits in steps(circuit))

    programs = kingston.arrange(tasks)
    assert sorted(member.number for program in programs for member in program) == list(range(len(tasks)))
    assert len(programs) <= 4
    for program in programs:
        used = [{qubit for _, qubits in steps(member.task.program) for qubit in qubits} for member in program]
        for first, second in combinations(used, 2):
            assert not any(a == b or (a, b) in target["cz"] for a in first for b in second)
        for number, task, _ in program:
            alone = errors(tasks[number].program)
            assert errors(task.program) <= alone + np.clip(alone, 0.01, 0.05) + 1e-9


def test_a_heron_runs_a_hundred_reviews_ten_times_cheaper(kingston):
    compiler = Compiler(level=0)
    sentences = compiler.parse(reviews(100))
    packed, alone = (
        Sampler(compiler, kingston, DeviceSettings(packing=on)).estimate(sentences) for on in (True, False)
    )
    assert alone.cost == pytest.approx(2 + 100 * 8192 * 257e-6, rel=0.01) and alone.cost > 10 * packed.cost


def test_a_fake_device_gives_each_part_the_noise_of_its_own_qubits(kingston):
    compiler, target = Compiler(level=0), kingston.backend.target
    sentences = compiler.parse([Circuit(1, (Op("x", (0,)),), (0,))] * 8)
    samples = list(Sampler(compiler, kingston, DeviceSettings(shots=100_000)).sample(sentences))
    places = [sample.readings[0].qubits for sample in samples]
    assert len(set(places)) == 8
    for sample, place in zip(samples, places):
        assert sample.probabilities[0] == pytest.approx(target["measure"][place].error, abs=0.0012)


def test_an_ion_trap_adds_shots_to_a_sentence_only_where_that_is_cheaper():
    device, compiler = open_device("H2-1"), Compiler(level=0)
    program = device.fit(compiler.circuit(spelling(1, 2)))
    # A shot costs 0.0066 HQC, so 5 HQC buy 750.
    programs = device.arrange([DeviceTask(program, (), shots) for shots in (1000, 3000, 2400)])
    assert [[(m.number, m.task.shots) for m in members] for members in programs] == [
        [(1, 3000), (2, 3000)],
        [(0, 1000)],
    ]


@pytest.mark.parametrize("backend", ["H2-1", "ibm_heron"])
def test_a_run_is_taken_up_however_it_was_packed(qnlpc, corpus, services, backend):
    line = ["run", *corpus.arguments, "--backend", backend, "--shots", 2000, "--json"]
    services.new_state = "queued"
    qnlpc(*line, "--yes", "--wait", 0, status=1)
    services.set_all("done")
    corpus.check(qnlpc(*line, "--packing=false").rows)
    assert [job["programs"] for job in qnlpc("jobs", "--json").rows[0]["jobs"]] == [1] and len(services.jobs) == 1


@given(
    st.lists(st.integers(0, 30_000), max_size=8),
    st.builds(Limits, shots=st.sampled_from([None, 1000, 8192]), tasks=st.sampled_from([None, 5, 300])),
    st.booleans(),
)
def test_jobs_keep_the_limits_and_give_every_shot(wanted, limits, equal_shots):
    limits = limits._replace(equal_shots=equal_shots, job_shots=50_000)
    orders, given_shots = [Order(None, None, DeviceTask(None, (), 0), None) for _ in wanted], [0] * len(wanted)
    for job in plan_jobs(orders, wanted, limits):
        shots = [member.task.shots for [member] in job]
        assert len(job) <= (limits.tasks or math.inf) and max(shots) <= (limits.shots or math.inf)
        assert sum(shots) <= 50_000 and (len(set(shots)) == 1 or not equal_shots)
        for [member] in job:
            given_shots[member.number] += member.task.shots
    assert all(ours >= theirs and bool(ours) == bool(theirs) for ours, theirs in zip(given_shots, wanted))
    assert equal_shots or given_shots == wanted
