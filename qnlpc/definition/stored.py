"""A definition as the JSON of a model file. Reading it imports only what is built in or installed."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from qnlpc.definition.value import Definition, LexiconFile
from qnlpc.grammars.parsers import require_parser
from qnlpc.grammars.readers import READERS, Reader
from qnlpc.ir.categories import category
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.registry import Registry
from qnlpc.passes.ansatz import ANSATZE, Ansatz
from qnlpc.passes.base import Pass
from qnlpc.passes.catalogue import PASSES
from qnlpc.passes.settings import configure


class MissingClassError(UsageError):
    """A model needs a class of the user's own, which was not supplied."""


def describe(definition: Definition) -> dict[str, Any]:
    lexicon = definition.lexicon
    return {
        "parser": definition.parser,
        "lexicon": lexicon and {"name": Path(lexicon.name).name, "text": lexicon.text},
        "pretokenised": definition.pretokenised,
        "lowercase": definition.lowercase,
        "root": definition.root and str(definition.root),
        "encoder": definition.encoder,
        "reader": describe_part(definition.reader, READERS),
        "rewrites": [describe_part(pass_, PASSES) for pass_ in definition.rewrites],
        "ansatz": describe_part(definition.ansatz, ANSATZE),
        "passes": [describe_part(pass_, PASSES) for pass_ in definition.passes],
    }


def restore(stored: dict[str, Any], classes: Iterable[type]) -> Definition:
    """`classes` are those that the user supplies."""
    classes = list(classes)
    match stored:
        case {
            "parser": str(parser),
            "lexicon": {"name": str(), "text": str()} | None as lexicon,
            "pretokenised": bool(pretokenised),
            "lowercase": bool(lowercase),
            "root": str() | None as root,
            "encoder": str() | None as encoder,
        } if lexicon or parser != "lexicon":
            require_parser(parser)
        case _:
            raise ValueError("its definition is malformed")

    def passes(key: str, flag: str) -> tuple[Pass, ...]:
        whole = ",".join(each.get("class") or each["name"] for each in stored[key])
        return tuple(restore_part(each, PASSES, Pass, classes, f"{flag} {whole}") for each in stored[key])

    return Definition(
        restore_part(stored["reader"], READERS, Reader, classes),
        restore_part(stored["ansatz"], ANSATZE, Ansatz, classes),
        parser,
        lexicon and LexiconFile(lexicon["name"], lexicon["text"]),
        pretokenised,
        lowercase,
        category(root) if root else None,
        encoder,
        passes("rewrites", "--rewrite"),
        passes("passes", "--passes"),
    )


def describe_part(part: Any, registry: Registry) -> dict[str, Any]:
    """A reader, ansatz, pass or kind: its registered `name`, or else its `class`; and all of its `options`."""
    class_ = type(part)
    options = {field.name: getattr(part, field.name) for field in fields(part) if field.init and field.compare}
    hidden = [name for name in vars(part) if name not in class_.__dataclass_fields__ and not hasattr(class_, name)]
    try:
        options = json.loads(json.dumps(options, default=np.generic.item))
        configure(class_, _with_tuples(options))
    except (TypeError, ValueError):
        hidden = list(options)
    if hidden:
        raise UsageError(
            f"a model file cannot hold {class_.__name__}: its {', '.join(hidden)} must be dataclass fields "
            "that are numbers, text or lists of those"
        )
    name = registry.name_of(class_)
    return ({"name": name} if name else {"class": f"{class_.__module__}:{class_.__name__}"}) | {"options": options}


def restore_part(stored: dict[str, Any], registry: Registry, base: type, classes: list[type], flag: str = "") -> Any:
    """A supplied class is matched by its bare name, since it may have moved from a notebook to a module."""
    if "class" not in stored:
        return configure(registry.load(stored["name"]), _with_tuples(stored["options"]))
    name = stored["class"].rpartition(":")[2]
    for class_ in classes:
        if isinstance(class_, type) and class_.__name__ == name and issubclass(class_, base):
            return configure(class_, _with_tuples(stored["options"]))
    flag = (flag or f"--{registry.noun} {stored['class']}").replace("__main__:", "MODULE:")
    raise MissingClassError(
        f"this model needs the {registry.noun} {stored['class']!r}, and loading a model runs no code; "
        f"supply the class, with {flag!r} or with Model.load(path, classes=[...])"
    )


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_tuples(each) for name, each in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
