"""Differentiate a sentence's optimised circuit in PennyLane, as a device would: by parameter shifts."""

import pennylane as qml

from qnlpc import Compiler
from qnlpc.interop.pennylane import to_pennylane

compiler = Compiler()
circuit = compiler.lowered("owls hunt small mice")
probabilities = to_pennylane(circuit, "default.qubit", diff_method="parameter-shift")

angles = qml.numpy.array(compiler.angles_of(circuit))
print(f"before: P(0) = {probabilities(angles)[0]:.3f}")
angles = angles + 0.5 * qml.grad(lambda angles: probabilities(angles)[0])(angles)
print(f"after one step: P(0) = {probabilities(angles)[0]:.3f}")
