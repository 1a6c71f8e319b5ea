"""The parser's heavy layers, in fixed point. NumPy runs them at first, and generated code once loading LLVM repays.

Weights and activations are bytes, so every sum of products is exact. A result therefore depends neither on which of
the two computes it, nor on the other sentences of its batch.
"""
