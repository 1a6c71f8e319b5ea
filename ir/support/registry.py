"""Find a pass, ansatz or backend by name, among ours and then among installed entry points."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from qnlpc.ir.errors import UsageError, suggest


@dataclass(frozen=True)
class Registry:
    """Named classes of one sort. `builtin` maps names to `module:attribute`, so nothing is imported before use."""

    noun: str
    group: str
    builtin: Mapping[str, str]

    def _installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        return {point.name: point.value for point in entry_points(group=self.group)}

    def names(self) -> list[str]:
        return list({**self.builtin, **self._installed()})

    def load(self, name: str) -> Any:
        """Only what is built in or installed, so the name may come from a file that is not trusted."""
        target = self.builtin.get(name) or self._installed().get(name)
        if target is None:
            known = self.names()
            raise UsageError(f"there is no {self.noun} {name!r}{suggest(name, known) or '.'} Known: {', '.join(known)}")
        return resolve_name(target)

    def find(self, name: str) -> Any:
        """For a name that the user typed, which may also be `module:Class`."""
        return import_named(name, self.noun) if ":" in name else self.load(name)

    def name_of(self, class_: type) -> str | None:
        """The name under which `load` gives this very class, if there is one."""
        targets = self.builtin if class_.__module__.startswith("qnlpc.") else self._installed()
        alike = (name for name, target in targets.items() if target.endswith(f":{class_.__qualname__}"))
        return next((name for name in alike if self.load(name) is class_), None)


def import_named(name: str, noun: str) -> Any:
    """Import `module:attribute`. As with `python -m`, the module may lie in the current folder."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise UsageError(f"cannot load the {noun} {name!r}: {error}") from None
