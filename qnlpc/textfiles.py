"""The one place where a user's file becomes text."""

from __future__ import annotations

import json
import re
import sys
import unicodedata
from contextlib import nullcontext
from os import PathLike
from typing import Any, TypeAlias

from qnlpc.ir.errors import InputError, LimitError, Location
from qnlpc.ir.syntax import locate

FilePath: TypeAlias = str | PathLike[str]
MAX_FILE_BYTES = 1 << 30
# What text picks up when it is piped from a terminal program, or copied from a Markdown page.
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_FENCED = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)


def source_name(path: FilePath) -> str:
    return "<stdin>" if path == "-" else str(path)


def read_bytes(path: FilePath) -> bytes:
    """`-` is standard input."""
    content = bytearray()
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            while len(content) <= MAX_FILE_BYTES and (block := file.read(1 << 20)):
                content += block
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", Location(str(path))) from None
    if len(content) > MAX_FILE_BYTES:
        raise LimitError(
            f"is over {MAX_FILE_BYTES >> 20} MiB; split it into several files", Location(source_name(path))
        )
    return bytes(content)


def read_text(path: FilePath) -> str:
    """UTF-8, UTF-16 with its mark, or Windows-1252, with any line endings."""
    from ftfy import guess_bytes

    try:
        text = guess_bytes(read_bytes(path))[0]
    except UnicodeDecodeError as error:
        raise InputError(f"is not whole {error.encoding} text: {error.reason}", Location(source_name(path))) from None
    if "\0" in text:
        raise InputError("is not text (it holds zero bytes); save it as UTF-8", Location(source_name(path)))
    text = cleaned(text).replace("\r\n", "\n").replace("\r", "\n")
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text


def cleaned(text: str) -> str:
    """Without what a reader of the text would not see, and with one spelling of each accent."""
    return unicodedata.normalize("NFC", _COLOUR.sub("", text).replace("\ufeff", ""))


def parse_json(text: str, source: str, line: int = 0) -> Any:
    """Parse a whole file, or the one `line` of it that `text` is."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = locate(text, source, error.lineno, error.colno)
        raise InputError(f"not valid JSON: {error.msg}", place._replace(line=line or error.lineno)) from None
    except (RecursionError, ValueError):
        raise InputError("this JSON is nested too deeply, or holds too long a number", Location(source, line)) from None
