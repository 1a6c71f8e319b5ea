"""`--config FILE`: any command's options, from TOML."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from typing import Any

from cyclopts import App, Argument, ArgumentCollection, Token

from qnlpc.ir.errors import InputError, Location, UsageError, suggest
from qnlpc.ir.syntax import locate
from qnlpc.textfiles import read_text

# One of these on the command line sets aside the file's value for the others.
_RIVALS = ({"model", "params", "seed"}, {"jobs", "scheduler"})


def read_toml(path: str) -> tuple[str, dict[str, Any]]:
    """A TOML file's text, and what it says."""
    text = read_text(path).replace("\xa0", " ")
    try:
        return text, tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, line, column = (re.findall(r"(.*) \(at line (\d+), column (\d+)", str(error)) or [(error, 0, 1)])[0]
        place = locate(text, path, int(line), int(column)) if line else Location(path)
        raise InputError(f"not valid TOML: {cause} (text needs quotes, and '...' keeps a backslash)", place) from None
    except (RecursionError, ValueError):
        raise InputError("this TOML is nested too deeply, or holds too long a number", Location(path)) from None


class Config:
    """A key at the top serves every command that has that option; a table such as `[train]` serves one."""

    def __init__(self, path: str, root: App, commands: Iterable[str]) -> None:
        self.path, self.root, self.commands = path, root, list(commands)
        self.text, self.content = read_toml(path)

    def __call__(self, app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
        """Fill in the options that the command line left out."""
        options = _options(arguments)
        shared, own = {}, {}
        for key, value in self.content.items():
            if _name(key) not in self.commands or not isinstance(value, dict):
                shared[key] = value
            elif commands[:1] == (_name(key),):
                own = value
        for key in own:
            if _name(key) not in options:
                raise self._error(key, f"{commands[0]} has no option {key!r}{suggest(_name(key), options)}")
        for key in shared:
            if _name(key) not in options and not any(_name(key) in self._options_of(c) for c in self.commands):
                hint = suggest(_name(key), [*options, *self.commands])
                raise self._error(key, f"there is no option or command {key!r}{hint}")
        for table in (own, shared):
            taken = {name for name, argument in options.items() if argument.tokens}
            taken.update(*(rivals for rivals in _RIVALS if rivals & taken))
            for key, value in table.items():
                if _name(key) in options and _name(key) not in taken:
                    self._give(options[_name(key)], key, value)

    def _give(self, argument: Argument, key: str, value: Any) -> None:
        if argument.tokens:
            raise self._error(key, f"{argument.name} is set twice")
        if f"--{_name(key)}" in argument.negatives:
            if not isinstance(value, bool):
                raise self._error(key, f"{key} takes true or false")
            value = not value
        if isinstance(value, dict):
            value = [f"{name}={_spelt(each, ' ')}" for name, each in value.items()]
        several = isinstance(value, list) and argument.token_count()[1]
        for index, each in enumerate(value if several else [value]):
            argument.append(Token(keyword=key, value=_spelt(each, ","), source=self.path, index=index))

    def _options_of(self, command: str) -> dict[str, Argument]:
        return _options(self.root[command].assemble_argument_collection()) if self.root[command].default_command else {}

    def _error(self, key: str, message: str) -> UsageError:
        found = re.search(rf"^[^\S\n]*[\[\"']*{re.escape(key)}\b", self.text, re.MULTILINE)
        line = self.text.count("\n", 0, found.end()) + 1 if found else 0
        return UsageError(message, locate(self.text, self.path, line) if line else Location(self.path))


def _name(key: str) -> str:
    key = re.sub(r"[_ ]", "-", key.strip("- "))
    return key.lower() if len(key) > 1 else key


def _options(arguments: ArgumentCollection) -> dict[str, Argument]:
    leaves = [argument for argument in arguments if not argument.children]
    return {_name(name): argument for argument in leaves for name in argument.names}


def _spelt(value: Any, separator: str) -> str:
    return separator.join(map(str, value)) if isinstance(value, list) else str(value)
