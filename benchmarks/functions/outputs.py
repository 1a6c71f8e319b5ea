"""Pictures, shots, programs for devices, and conversions. Slow jobs take only some of the lines."""

from collections.abc import Callable, Iterator, Sequence
from io import StringIO
from typing import Any

from qiskit import QuantumCircuit

from qnlpc import Compiler, DeviceSettings, Sampler, draw, write_stream
from qnlpc.drawing.report import Report
from qnlpc.emitters import find_format
from qnlpc.interop.discopy import from_discopy, to_discopy
from qnlpc.interop.lambeq import from_lambeq, to_lambeq
from qnlpc.interop.pyzx import from_pyzx, to_pyzx
from qnlpc.interop.qiskit import from_qiskit
from qnlpc.interop.tensornetwork import to_tensornetwork
from qnlpc.interop.tket import from_tket

Case = tuple[str, Callable[[], object]]


def each(name: str, job: Callable[[Any], object], items: Sequence[Any]) -> Case:
    return name, lambda: list(map(job, items))


def cases(lines: list[str]) -> Iterator[Case]:
    compiler = Compiler()
    sentences = compiler.parse(lines)
    some, few = sentences[::10], sentences[::100]

    def sample(backend: str, given: Sequence[Any], **options: Any) -> Callable[[], object]:
        sampler = Sampler(Compiler(**options), backend, DeviceSettings(shots=1000))
        return lambda: list(sampler.sample(given, keep_empty=True))

    def write(given: Sequence[Any], emit: str, target: str | None = None) -> Callable[[], object]:
        format_ = find_format(emit, target)
        return lambda: write_stream(Compiler(), given, StringIO(), format_)

    yield each("`draw`, as text, 1 line in 10", lambda sentence: draw(sentence).text(), some)
    yield each("`draw`, as SVG", lambda sentence: draw(sentence).svg(), sentences)
    yield each("`draw`, derivation as TikZ, 1 line in 10", lambda sentence: draw(sentence, "ccg").tikz(), some)
    yield each("`draw`, as PDF, 1 line in 10", lambda sentence: draw(sentence).pdf(), some)
    yield each("`draw`, as PNG, 1 line in 100", lambda sentence: draw(sentence).png(), few)
    yield each("`draw`, circuit as SVG, 1 line in 400", lambda sentence: draw(sentence, "circuit").svg(), few[::4])
    yield each("`draw`, ZX graph as SVG, 1 line in 400", lambda sentence: draw(sentence, "zx").svg(), few[::4])
    report = Report(Compiler(), "report.html")
    yield "`compile --report`, 1 line in 100", lambda: (list(report.watching(few)), report.save())

    yield "`Sampler.sample`, 1,000 shots on `jit`", sample("jit", sentences)
    yield "`Sampler.sample`, 1,000 shots on `aer`, 1 line in 100", sample("aer", few)
    yield "`--emit tket`, 1 line in 10", write(some, "tket")
    yield "`--emit qir`, 1 line in 100", write(few, "qir")
    yield "`--target H2-1`, 1 line in 100", write(few, "qasm2", "H2-1")
    yield "`--target fake_torino`, 1 line in 100", write(few, "qasm2", "fake_torino")

    yield each("To lambeq and back, 1 line in 10", lambda sentence: from_lambeq(to_lambeq(sentence)), some)
    yield each("To DisCoPy and back, 1 line in 100", lambda sentence: from_discopy(to_discopy(sentence)), few)
    circuits = list(map(compiler.circuit, some))
    yield each("To PyZX and back, 1 line in 10", lambda circuit: from_pyzx(to_pyzx(circuit)), circuits)
    yield each("`from_tket`, 1 line in 10", from_tket, list(map(compiler.tket, some)))
    programs = [QuantumCircuit.from_qasm_str(compiler.qasm(sentence)) for sentence in some]
    yield each("`from_qiskit`, 1 line in 10", from_qiskit, programs)
    networks = [(network, compiler.angles_of(network)) for network in map(compiler.network, few)]
    yield each("`to_tensornetwork`, 1 line in 100", lambda pair: to_tensornetwork(*pair), networks)
