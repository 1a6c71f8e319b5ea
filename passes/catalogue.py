"""Find passes by name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.registry import Registry
from qnlpc.passes.ansatz import ANSATZE
from qnlpc.passes.base import Pass
from qnlpc.passes.settings import configure_all

PASSES = Registry(
    "pass",
    "qnlpc.passes",
    {
        "remove-swaps": "qnlpc.passes.swaps:RemoveSwaps",
        "remove-snakes": "qnlpc.passes.snakes:RemoveSnakes",
        "bend-cups": "qnlpc.passes.bending:BendCups",
        "zx": "qnlpc.passes.zx:SimplifyZX",
        "peephole": "qnlpc.passes.peephole:Peephole",
        "reuse-qubits": "qnlpc.passes.reuse:ReuseQubits",
        "multiply-words": "qnlpc.passes.multiplying:MultiplyWords",
        "rescale-edges": "qnlpc.passes.zx:RescaleEdges",
        "balance-loops": "qnlpc.passes.zx:BalanceLoops",
        "pyzx-reduce": "qnlpc.interop.pyzx:PyzxReduce",
        "tket-peephole": "qnlpc.interop.tket:TketPeephole",
        "to-network": "qnlpc.passes.to_network:ToNetwork",
        "determiner": "qnlpc.passes.rewrites.words:Determiner",
        "auxiliary": "qnlpc.passes.rewrites.words:Auxiliary",
        "connector": "qnlpc.passes.rewrites.words:Connector",
        "preadverb": "qnlpc.passes.rewrites.words:Preadverb",
        "postadverb": "qnlpc.passes.rewrites.words:Postadverb",
        "prepositional-phrase": "qnlpc.passes.rewrites.words:PrepositionalPhrase",
        "default-rewrites": "qnlpc.passes.rewrites.words:DefaultRewrites",
        "coordination": "qnlpc.passes.rewrites.words:Coordination",
        "subject-rel-pronoun": "qnlpc.passes.rewrites.words:SubjectRelativePronoun",
        "object-rel-pronoun": "qnlpc.passes.rewrites.words:ObjectRelativePronoun",
        "curry": "qnlpc.passes.rewrites.shapes:Curry",
        "collapse-domain": "qnlpc.passes.rewrites.shapes:CollapseDomain",
        "unknown-words": "qnlpc.passes.rewrites.shapes:UnknownWords",
        "unify-codomain": "qnlpc.passes.rewrites.shapes:UnifyCodomain",
        **ANSATZE.builtin,
    },
)


def parse_pipeline(passes: str | Pass | Iterable[Pass | str], like: Sequence[object] = ()) -> list[Pass]:
    """Read a pipeline such as `remove-snakes,iqp(layers=2, qubits='n=2,s=1')`, or a list of passes and such texts."""
    found = configure_all(find_pass, passes, like)
    for pass_ in found:
        if not (isinstance(pass_, Pass) and hasattr(pass_, "accepts")):
            raise UsageError(f"expected a subclass of Pass that sets `accepts`, not {pass_!r:.80}")
    return found


def find_pass(name: str) -> type[Pass]:
    """An installed ansatz is a pass too."""
    return (ANSATZE if name not in PASSES.builtin and name in ANSATZE.names() else PASSES).find(name)
