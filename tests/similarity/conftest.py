import numpy as np
import pytest
import qiskit.qasm2
from qiskit_aer import AerSimulator


@pytest.fixture
def on_aer():
    def frequencies(program, bits, shots):
        """How often each value of these bits comes up, when Aer runs the QASM as it stands."""
        circuit = qiskit.qasm2.loads(program, strict=True)
        simulator = AerSimulator(max_parallel_threads=1)
        circuit = qiskit.transpile(circuit, basis_gates=["u", "cx", "ccx", "reset"], optimization_level=0)
        found = np.zeros(2 ** len(bits))
        for key, count in simulator.run(circuit, shots=shots, seed_simulator=0).result().get_counts().items():
            found[int("".join(key.replace(" ", "")[~bit] for bit in bits), 2)] += count
        return found / shots

    return frequencies
