"""The one place where a user's file becomes text."""

from __future__ import annotations

import json
import re
import sys
import unicodedata
import warnings
from contextlib import nullcontext
from functools import partial
from os import PathLike
from typing import Any, TypeAlias

from qnlpc.ir.errors import InputError, LimitError, Location, UsageError
from qnlpc.ir.syntax import locate
from qnlpc.reporting import Reporter

FilePath: TypeAlias = str | PathLike[str]
MAX_FILE_BYTES = 1 << 30
# Those in wide use. Each rarer one that is added gets some short Western files misread.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac-roman", "cp1250",
    "iso8859-2", "cp1251", "koi8-r", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "cp932", "euc-jp", "gb18030",
    "big5", "cp949",
)  # fmt: skip
_ADVICE = "save it as UTF-8, or for a corpus give --encoding"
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


def read_text(path: FilePath, encoding: str | None = None, reporter: Reporter | None = None) -> str:
    """The file's text, with any line endings. A guess at other than UTF-8 is told to `reporter`, or warned of."""
    from chardet import detect

    content, source, given = read_bytes(path), source_name(path), encoding is not None
    encoding = (
        encoding or detect(content, max_bytes=MAX_FILE_BYTES, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    )
    try:
        text = content.decode(encoding)
    except LookupError:
        raise UsageError(f"--encoding: {encoding!r} is no text encoding; try utf-8, cp1252 or shift-jis") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"this is not {encoding} text; {_ADVICE}", Location(source, line)) from None
    if not given and encoding.lower() not in ("ascii", "utf-8", "utf-8-sig"):
        _refuse_damaged_utf8(content, text, source)
        note = reporter.note if reporter else partial(warnings.warn, category=UnicodeWarning, stacklevel=2)
        note(f"{source}: is not UTF-8, and is read as {encoding}; if that is wrong, {_ADVICE}")
    if "\0" in text:
        raise InputError("is not text (it holds zero bytes); save it as UTF-8", Location(source_name(path)))
    text = cleaned(text).replace("\r\n", "\n").replace("\r", "\n")
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text


def _refuse_damaged_utf8(content: bytes, text: str, source: str) -> None:
    """A stray byte makes UTF-8 pass for another encoding, in which all its other accents are garbled."""
    whole = content.decode(errors="ignore")
    accents, strays = len(whole) - len(whole.encode("ascii", "ignore")), len(content) - len(whole.encode())
    # Bytes spell UTF-8 by chance: hardly ever in an encoding of one byte to a letter, and often in the others.
    if strays and accents >= (strays / 10 if len(text) == len(content) else strays):
        lines = enumerate(content.splitlines(), 1)
        number, line = next((number, line) for number, line in lines if line.decode(errors="ignore").encode() != line)
        shown = line.decode(errors="replace")
        message = (
            "this byte is not UTF-8, though the file's other letters are; mend it, or for a corpus give --encoding"
        )
        raise InputError(message, Location(source, number, shown.index("\ufffd") + 1, shown))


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
