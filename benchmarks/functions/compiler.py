"""`Compiler`, and the functions that write its results."""

from collections.abc import Callable, Iterator

import qnlpc


def cases(lines: list[str]) -> Iterator[tuple[str, Callable[[], object]]]:
    sentences = qnlpc.Compiler().parse(lines)
    yield "`Compiler.parse`", lambda: qnlpc.Compiler().parse(lines)
    yield "`Compiler.qasm`", lambda: list(map(qnlpc.Compiler().qasm, sentences))
