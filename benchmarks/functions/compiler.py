"""`Compiler`, the IR, the passes and the exact engine. Each job has a new compiler, which remembers no shape."""

from collections.abc import Callable, Iterator
from io import StringIO

from qnlpc import Compiler, write_folder, write_stream
from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape
from qnlpc.ir import from_text, to_text
from qnlpc.passes import PassManager, parse_pipeline
from qnlpc.stats import sentence_stats


def cases(lines: list[str]) -> Iterator[tuple[str, Callable[[], object]]]:
    sentences = Compiler().parse(lines)
    diagrams = [sentence.ir for sentence in sentences]

    def each(method: Callable[..., object], **options: object) -> Callable[[], object]:
        compiler = Compiler(**options)
        return lambda: [method(compiler, sentence) for sentence in sentences]

    def passes(pipeline: str) -> Callable[[], object]:
        steps, manager = parse_pipeline(pipeline), PassManager()
        return lambda: [manager.run(steps, diagram) for diagram in diagrams]

    yield "`Compiler.lowered`", each(Compiler.lowered)
    yield "`Compiler.circuit`", each(Compiler.circuit)
    yield "`Compiler.network`", each(Compiler.network)
    yield "`Compiler.qasm`", each(Compiler.qasm)
    yield "`Compiler.qasm`, level 3", each(Compiler.qasm, level=3)
    yield "`Compiler.qasm`, `sim14`", each(Compiler.qasm, ansatz="sim14")
    yield "`Compiler.qasm`, `sim14`, level 3", each(Compiler.qasm, ansatz="sim14", level=3)
    yield "`Compiler.qasm`, repeating", each(lambda compiler, sentence: compiler.qasm(sentence, repeat=True))
    yield "`sentence_stats`", each(sentence_stats)
    yield "`write_stream`", lambda: write_stream(Compiler(), sentences, StringIO())
    yield "`write_folder`", lambda: write_folder(Compiler(), sentences, "out")

    # Kernels are compiled once on each machine, which `benchmarks/jit.py` times.
    networks = list(map(Compiler().network, sentences))
    engine = Engine(Tape(networks), differentiable=True)
    engine.targets[:, 0] = 1
    yield "`Compiler.run`", lambda: list(Compiler().run(sentences))
    yield "`Compiler.run`, a call for each", each(lambda compiler, sentence: list(compiler.run([sentence])))
    yield "`Tape`", lambda: Tape(networks)
    yield "`Engine.evaluate`", engine.evaluate
    yield "`Engine.adam_step`", lambda: engine.adam_step(None, 1, 0.01)

    text = to_text(*diagrams)
    yield "`to_text`", lambda: to_text(*diagrams)
    yield "`from_text`", lambda: from_text(text)
    yield "`Diagram.verify`", lambda: [diagram.verify() for diagram in diagrams]
    yield "`PassManager.run`, rewrites", passes("default-rewrites,coordination,remove-snakes")
    yield "`PassManager.run`, `curry`", passes("curry,remove-snakes")
    yield "`PassManager.run`, `mps`", passes("mps")
