"""Contract a sentence with TensorNetwork, to get its vector and not only its probabilities."""

import tensornetwork

from qnlpc import Compiler
from qnlpc.interop.tensornetwork import to_tensornetwork

compiler = Compiler(ansatz="tensor", dimensions="n=4,s=3")
network = compiler.network("owls hunt small mice")
nodes, outputs = to_tensornetwork(network, compiler.angles_of(network))
print([node.name for node in nodes])
print(tensornetwork.contractors.auto(nodes, outputs).tensor.real)
