"""What the generators of native code share: the contraction kernels, and the parser's LSTM."""

from functools import cache


@cache
def has_llvm() -> bool:
    """Whether llvmlite can be loaded here. Finding out loads it."""
    try:
        import llvmlite.binding  # noqa: F401
    except (ImportError, OSError):
        return False
    return True
