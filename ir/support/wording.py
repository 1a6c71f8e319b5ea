"""Messages name the command's flags. Outside the command, they are reworded to name Python's arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

_NAMED = "ansatz|backend|emit|input-format|kind|label-column|optimizer|parser|reader|task"
_PROSE = "and|for|if|is|means|must|name|needs|or|takes|to|with"
# The first three are users' text and whole commands, which stay as they are.
_FLAG = re.compile(
    rf"""(?<!\w)'[^'\n]*' | "[^"\n]*" | `[^`\n]*`
    | (?<![\w/.-]) (?:
        --(?P<named>{_NAMED})[ ](?!(?:{_PROSE})\b)(?P<name>[a-z][\w-]*)
      | --(?P<flag>[a-z]+(?:-[a-z]+)*)(?:[ =](?P<value>\d+(?:\.\d+)?\b(?!,\w)|[\d,]*\w+=\d+(?:,\w+=\d+)*|false))?
      | -O(?P<level>\d)
    )""",
    re.VERBOSE,
)
_commands_running = 0


@contextmanager
def as_the_command() -> Iterator[None]:
    global _commands_running
    _commands_running += 1
    try:
        yield
    finally:
        _commands_running -= 1


def for_the_caller(message: str) -> str:
    """A message as it stands within the command, and otherwise with arguments for its flags.

    >>> for_the_caller("give --label-column first, --holdout 0 or --no-reuse, not '--this'")
    "give label_column='first', holdout=0 or reuse=False, not '--this'"
    """
    return message if _commands_running else _FLAG.sub(_argument, message)


def _argument(found: re.Match[str]) -> str:
    if found["level"]:
        return f"level={found['level']}"
    if not (flag := found["named"] or found["flag"]):
        return found[0]
    name, value = flag.removeprefix("no-").replace("-", "_"), found["name"] or found["value"]
    if flag.startswith("no-") or value == "false":
        return f"{name}=False"
    if value is None:
        return f"`{name}`"
    return f"{name}={value}" if value.replace(".", "").isdigit() else f"{name}={value!r}"
