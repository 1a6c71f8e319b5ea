"""Pictures, shots, programs for devices, and conversions. Slow jobs take only some of the lines."""

from collections.abc import Callable, Iterator, Sequence
from io import StringIO
from typing import Any

from qiskit import QuantumCircuit

from qnlpc import Compiler, DeviceSettings, Sampler, draw, write_stream
from qnlpc.drawing.report import Report
from qnlpc.emitters.catalogue import find_format
from qnlpc.interop.discopy import from_discopy, to_discopy
from qnlpc.interop.lambeq import from_lambeq, to_lambeq
from qnlpc.interop.pyzx import from_pyzx, to_pyzx
from qnlpc.interop.qiskit import from_qiskit
from qnlpc.interop.tensornetwork import to_tensornetwork
from qnlpc.interop.tket import from_tket

Case = tuple[str, Callable[[], object], int]


def each(name: str, job: Callable[[Any], object], items: Sequence[Any]) -> Case:
    return name, lambda: list(map(job, items)), len(items)


def cases(lines: list[str]) -> Iterator[Case]:
    compiler = Compiler()
    sentences = compiler.parse(lines)
    some, few = sentences[::10], sentences[::100]

    def sample(name: str, backend: str, given: Sequence[Any]) -> Case:
        sampler = Sampler(Compiler(), backend, DeviceSettings(shots=1000))
        return name, lambda: list(sampler.sample(given, keep_empty=True)), len(given)

    def write(name: str, given: Sequence[Any], emit: str, target: str | None = None) -> Case:
        format_ = find_format(emit, target)
        return name, lambda: write_stream(Compiler(), given, StringIO(), format_), len(given)

    yield each("`draw`, as text, sampled", lambda sentence: draw(sentence).text(), some)
    yield each("`draw`, as SVG", lambda sentence: draw(sentence).svg(), sentences)
    yield each("`draw`, derivation as TikZ, sampled", lambda sentence: draw(sentence, "ccg").tikz(), some)
    yield each("`draw`, as PDF, sampled", lambda sentence: draw(sentence).pdf(), some)
    yield each("`draw`, as PNG, sampled", lambda sentence: draw(sentence).png(), few)
    yield each("`draw`, circuit as SVG, sampled", lambda sentence: draw(sentence, "circuit").svg(), few[::4])
    yield each("`draw`, ZX graph as SVG, sampled", lambda sentence: draw(sentence, "zx").svg(), few[::4])
    report = Report(Compiler(), "report.html")
    yield "`compile --report`, sampled", lambda: (list(report.watching(few)), report.save()), len(few)

    yield sample("`Sampler.sample`, 1,000 shots on `jit`", "jit", sentences)
    yield sample("`Sampler.sample`, 1,000 shots on `aer`, sampled", "aer", few)
    yield write("`--emit tket`, sampled", some, "tket")
    yield write("`--emit qir`, sampled", few, "qir")
    yield write("`--target H2-1`, sampled", few, "qasm2", "H2-1")
    yield write("`--target fake_torino`, sampled", few, "qasm2", "fake_torino")

    yield each("To lambeq and back, sampled", lambda sentence: from_lambeq(to_lambeq(sentence)), some)
    yield each("To DisCoPy and back, sampled", lambda sentence: from_discopy(to_discopy(sentence)), few)
    circuits = list(map(compiler.circuit, some))
    yield each("To PyZX and back, sampled", lambda circuit: from_pyzx(to_pyzx(circuit)), circuits)
    yield each("`from_tket`, sampled", from_tket, list(map(compiler.tket, some)))
    programs = [QuantumCircuit.from_qasm_str(compiler.qasm(sentence)) for sentence in some]
    yield each("`from_qiskit`, sampled", from_qiskit, programs)
    networks = [(network, compiler.angles_of(network)) for network in map(compiler.network, few)]
    yield each("`to_tensornetwork`, sampled", lambda pair: to_tensornetwork(*pair), networks)
