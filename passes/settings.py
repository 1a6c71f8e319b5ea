"""Read names with options, as in `sim14(layers=2)`, and make the dataclasses that they name."""

from __future__ import annotations

import re
from dataclasses import fields
from typing import Any

from qnlpc.ir.errors import InputError, UsageError, suggest
from qnlpc.ir.support.registry import Registry
from qnlpc.ir.syntax import parse_syntax


def parse_settings(text: str) -> list[tuple[str, dict[str, Any]]]:
    """The name and options of each step of a pipeline."""
    if re.fullmatch(r"[\w,-]*", text):
        # Bare names need no grammar, and lark is slow to import.
        return [(name, {}) for name in text.split(",") if name]
    try:
        tree = parse_syntax("qnlpc.passes", "pipeline.lark", text, "<pipeline>")
    except InputError as error:
        raise UsageError(error.message, error.location) from None
    return [
        (str(name), {option.children[0].replace("-", "_"): _value(option.children[1]) for option in options if option})
        for name, *options in (step.children for step in tree.children)
    ]


def configure_one(registry: Registry, text: str, **overrides: object) -> Any:
    """Make the one ansatz, reader or the like that `text` names, as in `sim14(layers=2)`."""
    steps = parse_settings(text)
    if len(steps) != 1:
        raise UsageError(f"name one {registry.noun}, not {text!r}")
    return configure(registry.load(steps[0][0]), steps[0][1] | overrides)


def configure(kind: Any, settings: dict[str, Any]) -> Any:
    """Make a named dataclass from options that a user typed."""
    known = {option.name: option for option in fields(kind)}
    for name, value in settings.items():
        if name not in known:
            listed = f"its options are {', '.join(known)}" if known else "it has none"
            raise UsageError(f"{kind.name} has no option {name!r}{suggest(name, known) or '; ' + listed}")
        default = known[name].default
        plain = "|" not in str(known[name].type) and isinstance(default, bool | int | float | str | tuple)
        if plain and type(value) is not type(default) and (type(value), type(default)) != (int, float):
            raise UsageError(f"{kind.name}: {name} takes a value like {default!r}, not {value!r}")
    return kind(**settings)


def _value(node: Any) -> Any:
    if not isinstance(node, str):
        return tuple(map(_value, node.children))
    if node.type == "NUMBER":  # type: ignore[attr-defined]
        return int(node) if node.lstrip("-").isdigit() else float(node)
    return {"true": True, "false": False}.get(node.lower(), node.strip("'\""))
