"""Find a pass, ansatz or backend by name, among ours and then among installed entry points."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from qnlpc.ir.errors import UsageError, suggest


@dataclass(frozen=True)
class Registry:
    """`builtin` maps names to `module:attribute`, so that nothing is imported before it is used."""

    noun: str
    group: str
    builtin: Mapping[str, str]

    def _installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        return {point.name: point.value for point in entry_points(group=self.group)}

    def names(self) -> list[str]:
        return list({**self.builtin, **self._installed()})

    def load(self, name: str) -> Any:
        target = self.builtin.get(name) or self._installed().get(name)
        if target is None:
            known = self.names()
            raise UsageError(f"there is no {self.noun} {name!r}{suggest(name, known) or '.'} Known: {', '.join(known)}")
        return resolve_name(target)
