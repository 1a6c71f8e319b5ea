"""The model options, as a user gives them. `definition/resolving.py` fills in what they leave open."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, TypeAlias

from qnlpc.ir.errors import UsageError, suggest
from qnlpc.ir.support.printable import changed_fields

if TYPE_CHECKING:
    from qnlpc.grammars.readers import Reader
    from qnlpc.passes import Ansatz, Pass

    ReaderOption: TypeAlias = str | Reader
    RewriteOption: TypeAlias = str | Pass | Sequence[str | Pass]
    AnsatzOption: TypeAlias = str | Ansatz
else:
    # The command makes its flags from these annotations, and a flag is text.
    ReaderOption = RewriteOption = AnsatzOption = str


@dataclass(frozen=True)
class Options:
    """What a sentence means. An option left at None takes its default, or its value in the model file."""

    lexicon: str | None = None
    """A lexicon file to parse with, in place of the English parser."""
    parser: str | None = None
    """english (the default), english-large, which is more accurate and needs torch, lexicon, or an installed
    parser. With any but lexicon, --lexicon only overrides the words that it lists."""
    pretokenised: bool | None = None
    """Split text at spaces only."""
    lowercase: bool | None = None
    """Give all spellings of a word, upper case or lower, the same angles."""
    root: str | None = None
    """The CCG category of every example, such as S or NP. By default each keeps its own, and training takes
    the commonest."""
    reader: ReaderOption | None = None
    """How a sentence becomes a diagram: discocat (the default, unless `train` picks the model), syntactic,
    sequential, spiders, cups, stairs, tree-unibox, tree-rule, tree-type, tree-height, tree-balanced,
    tree-convolutional, convolutional, sliding-convolutional, discocirc, or your own `module:Class`."""
    rewrite: RewriteOption | None = None
    """Rewrite rules that change the model, as a pipeline. Default: none."""
    encoder: str | None = None
    """A Hugging Face model, by name or folder. Each word's angles then come from its vector in context."""
    ansatz: AnsatzOption | None = None
    """What each word stands for, with any options of its own, as in `sim14(rotations=1)` or `module:Class`.
    Default: iqp, or the reader's own choice."""
    qubits: str | None = None
    """Qubits per wire, as in `n=2,s=1`. A bare number covers the atoms not named. Default: 1."""
    dimensions: str | None = None
    """For the classical ansätze tensor, mps and spider: the dimension of each wire, as in `n=8,s=2`. Default: 2."""
    layers: int | None = None
    """Layers of the ansatz. Default: 1."""
    ancillas: int | None = None
    """Extra qubits for each word. Default: 0."""
    discard: bool | None = None
    """Trace out the qubits that a box does not hand on, instead of post-selecting them."""

    def __post_init__(self) -> None:
        # A model file stores these as JSON, so paths and NumPy's integers become plain values here.
        for name, value in self.given().items():
            if isinstance(value, PathLike):
                object.__setattr__(self, name, fspath(value))
            elif isinstance(value, Integral) and not isinstance(value, int):
                object.__setattr__(self, name, int(value))
            elif isinstance(value, list):
                object.__setattr__(self, name, tuple(value))
            elif name in ("lexicon", "parser", "root", "encoder") and not isinstance(value, str):
                raise UsageError(f"{name} takes a string, not {value!r:.60}")

    @classmethod
    def merged(cls, options: Options | None, settings: Mapping[str, Any]) -> Options:
        """`options`, changed by keyword arguments that a user wrote."""
        if not isinstance(options, cls | None):
            raise UsageError(f"expected qnlpc.Options, not {options!r:.60}; give single options by keyword")
        known = [field.name for field in fields(cls)]
        for name in settings:
            if name not in known:
                raise UsageError(f"there is no option {name!r}{suggest(name, known)}")
        return replace(options or cls(), **settings)

    def __repr__(self) -> str:
        return changed_fields(self)

    def given(self) -> dict[str, Any]:
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}
