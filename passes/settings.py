"""Read names with options, as in `sim14(layers=2)`, and make the dataclasses that they name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass, replace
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


def configure_all(
    find: Callable[[str], Any], given: object, like: Sequence[object] = (), **overrides: object
) -> list[Any]:
    """The objects that a pipeline's text names. `given` may also be an object, a class, or a list of all three.

    Options that are left out come from the object of the same class in `like`, if there is one. In an object,
    those at their defaults count as left out.
    """
    if isinstance(given, str):
        named = ((find(name), settings) for name, settings in parse_settings(given))
        return [configure(class_, settings | overrides, like) for class_, settings in named]
    if isinstance(given, Iterable):
        return [made for each in given for made in configure_all(find, each, like, **overrides)]
    if isinstance(given, type):
        return [configure(given, overrides, like)]
    made = configure(type(given), overrides, [given])
    template: Any = next((each for each in like if type(each) is type(made)), None)
    if template is None or made in like:
        return [made]
    values = ((option, getattr(made, option.name)) for option in fields(made) if option.init)
    return [
        replace(template, **{option.name: value for option, value in values if value != option.default} | overrides)
    ]


def configure_one(registry: Registry, given: object, like: Sequence[object] = (), **overrides: object) -> Any:
    """The one ansatz, reader or the like that is `given`, as in `sim14(layers=2)`."""
    found = configure_all(registry.find, given, like, **overrides)
    if len(found) != 1:
        raise UsageError(f"name one {registry.noun}, not {given!r}")
    return found[0]


def configure(class_: Any, settings: Mapping[str, Any], like: Sequence[Any] = ()) -> Any:
    """Make a named dataclass from options that a user typed."""
    if not (isinstance(class_, type) and is_dataclass(class_) and isinstance(getattr(class_, "name", None), str)):
        raise UsageError(f"expected a frozen dataclass that sets `name`, not {class_!r:.80}")
    known, title = {option.name: option for option in fields(class_)}, class_.name  # type: ignore[attr-defined]
    for name, value in settings.items():
        if name not in known:
            listed = f"its options are {', '.join(known)}" if known else "it has none"
            raise UsageError(f"{title} has no option {name!r}{suggest(name, known) or '; ' + listed}")
        default = known[name].default
        plain = "|" not in str(known[name].type) and isinstance(default, bool | int | float | str | tuple)
        if plain and type(value) is not type(default) and (type(value), type(default)) != (int, float):
            raise UsageError(f"{title}: {name} takes a value like {default!r}, not {value!r}")
    for template in like:
        if type(template) is class_:
            return replace(template, **settings) if settings else template
    for name, option in known.items():
        if option.init and option.default is option.default_factory is MISSING and name not in settings:
            raise UsageError(f"{title} needs the option {name}")
    return class_(**settings)


def _value(node: Any) -> Any:
    if not isinstance(node, str):
        return tuple(map(_value, node.children))
    if node.type == "NUMBER":  # type: ignore[attr-defined]
        return int(node) if node.lstrip("-").isdigit() else float(node)
    return {"true": True, "false": False}.get(node.lower(), node.strip("'\""))
