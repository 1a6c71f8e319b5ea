"""The formats of `--emit`."""

from __future__ import annotations

import json
from collections.abc import Callable

from qnlpc.compiler import Compiler
from qnlpc.emitters.format import Artefact, Format
from qnlpc.frontend import Sentence
from qnlpc.grammars.jsonl import to_line
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.grammars.outline import outline
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.printer import HEADER, format_unit, quoted
from qnlpc.ir.support.registry import Registry
from qnlpc.ir.unit import IR, Unit

REPEATING, REPEATING_QIR = "qasm3-rus", "qir-rus"


def _ccg(compiler: Compiler, sentence: Sentence) -> Artefact:
    heading = f"line {sentence.line}: {quoted(sentence.text)}" + "".join(f" ({w})" for w in sentence.parse.warnings)
    return Artefact(f"{heading}\n{outline(sentence.parse.derivation)}", {})


def _conllu(compiler: Compiler, sentence: Sentence) -> Artefact:
    from qnlpc.grammars.conllu import to_conllu

    label = {} if sentence.label is None else {"label": sentence.label}
    parses = sentence.parse.sentences or [sentence.parse]
    texts = [sentence.text] if len(parses) == 1 else [" ".join(parse.words) for parse in parses]
    comments = [{"line": sentence.line, "text": text, **label, **parse.remarks} for text, parse in zip(texts, parses)]
    return Artefact("".join(map(to_conllu, [parse.derivation for parse in parses], comments)), {})


def _pregroup(compiler: Compiler, sentence: Sentence) -> Artefact:
    fields = ({} if sentence.label is None else {"label": sentence.label}) | sentence.parse.remarks
    known = sentence.parse.known
    parse = to_pregroup(known, spans=True) if isinstance(known, Derivation) else sentence.parse.pregroup
    return Artefact(to_line(parse, line=sentence.line, **fields), {})


def _tket(compiler: Compiler, sentence: Sentence) -> Artefact:
    from qnlpc.backends.measurement import plan_readout
    from qnlpc.backends.tket import tket_json

    circuit = compiler.circuit(sentence)
    return Artefact(tket_json(circuit) + "\n", plan_readout(circuit).manifest())


def _braket(compiler: Compiler, sentence: Sentence) -> Artefact:
    from qnlpc.backends.braket import BraketTemplate

    template = BraketTemplate(compiler.circuit(sentence), 3)
    return Artefact(template.bound((), sentence.text), template.manifest)


def _llvm(compiler: Compiler, sentence: Sentence) -> Artefact:
    from qnlpc.backends.jit.codegen import to_llvm
    from qnlpc.backends.tape import Tape

    return Artefact(f"; text: {json.dumps(sentence.text)}\n{to_llvm(Tape([compiler.network(sentence)]))}", {})


def _textual(stage: Callable[[Compiler, Sentence], IR]) -> Format:
    def emit(compiler: Compiler, sentence: Sentence) -> Artefact:
        return Artefact(format_unit(Unit(stage(compiler, sentence), sentence.line, sentence.text, sentence.label)), {})

    return Format(".ir", emit, HEADER)


QASM2 = Format(".qasm", lambda compiler, s: Artefact(*compiler.qasm_with_manifest(s, 2)), separator="\n", binds=True)
QASM3 = Format(".qasm", lambda compiler, s: Artefact(*compiler.qasm_with_manifest(s, 3)), separator="\n")
QASM3_REPEATING = Format(
    ".qasm", lambda compiler, s: Artefact(*compiler.qasm_with_manifest(s, repeat=True)), separator="\n"
)
CCG = Format(".txt", _ccg, separator="\n")
CONLLU = Format(".conllu", _conllu)
PREGROUP = Format(".jsonl", _pregroup)
TKET = Format(".json", _tket, binds=True)
BRAKET = Format(".qasm", _braket, separator="\n", binds=True)
LLVM = Format(".ll", _llvm, separator="\n")
DIAGRAM = _textual(lambda compiler, sentence: sentence.ir)
DERIVATION = _textual(lambda compiler, sentence: sentence.parse.derivation)
CIRCUIT = _textual(Compiler.lowered)
NETWORK = _textual(Compiler.network)

FORMATS = Registry(
    "format",
    "qnlpc.formats",
    {
        "qasm2": "qnlpc.emitters.catalogue:QASM2",
        "qasm3": "qnlpc.emitters.catalogue:QASM3",
        REPEATING: "qnlpc.emitters.catalogue:QASM3_REPEATING",
        "ccg": "qnlpc.emitters.catalogue:CCG",
        "conllu": "qnlpc.emitters.catalogue:CONLLU",
        "pregroup": "qnlpc.emitters.catalogue:PREGROUP",
        "ir": "qnlpc.emitters.catalogue:DIAGRAM",
        "ir-derivation": "qnlpc.emitters.catalogue:DERIVATION",
        "ir-circuit": "qnlpc.emitters.catalogue:CIRCUIT",
        "ir-network": "qnlpc.emitters.catalogue:NETWORK",
        "tket": "qnlpc.emitters.catalogue:TKET",
        "llvm": "qnlpc.emitters.catalogue:LLVM",
        "qir": "qnlpc.emitters.targets:QIR",
        REPEATING_QIR: "qnlpc.emitters.targets:QIR_REPEATING",
        "braket": "qnlpc.emitters.catalogue:BRAKET",
    },
)


def find_format(emit: str | Format, target: str | None = None, *, stats: bool = False) -> Format:
    """With a `target`, circuits are first fitted to that device. With `stats`, the details include their costs."""
    if stats:
        return _with_stats(find_format(emit, target), repeat=emit in (REPEATING, REPEATING_QIR))
    if target is not None and isinstance(emit, str):
        from qnlpc.emitters.targets import for_target

        return for_target(target, emit, FORMATS.load)
    return FORMATS.load(emit) if isinstance(emit, str) else emit


def _with_stats(format_: Format, *, repeat: bool = False) -> Format:
    """The same format, with each sentence's `Comparison` among its details, as `stats`."""
    from qnlpc.stats import sentence_stats

    def emit(compiler: Compiler, sentence: Sentence) -> Artefact:
        text, details = format_.emit(compiler, sentence)
        return Artefact(text, details | {"stats": sentence_stats(compiler, sentence, repeat=repeat)})

    return format_._replace(emit=emit)
