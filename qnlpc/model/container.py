"""The container of models and checkpoints: one safetensors file with a versioned JSON description."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from qnlpc.ir.errors import InputError, Location
from qnlpc.ir.support.storage import write_atomically
from qnlpc.textfiles import FilePath

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
VERSIONS = {"model": 2, "checkpoint": 2}


class Contents(NamedTuple):
    version: int
    description: Any
    arrays: dict[str, NDArray[Any]]


def write(path: FilePath, format_: str, description: object, arrays: Arrays, *, durable: bool = True) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    content = {"format": format_, "version": VERSIONS[format_], "description": description}
    # safetensors orders its metadata at random, so one key keeps equal models equal byte for byte.
    metadata = {"qnlpc": json.dumps(content | {"sha256": _digest(description, arrays)})}
    write_atomically(Path(path), save(arrays, metadata), durable=durable)


def read(path: FilePath, format_: str) -> Contents:
    """A file of this version or an earlier one, checked against its digest."""

    def refusal(cause: str) -> InputError:
        return InputError(cause, Location(str(path)))

    try:
        Path(path).open("rb").close()
        with safe_open(str(path), "numpy") as file:
            content = json.loads((file.metadata() or {}).get("qnlpc", "null"))
            if not isinstance(content, dict) or content.get("format") != format_:
                raise refusal(f"this is a safetensors file, but not a qnlpc {format_}")
            if content.get("version") not in range(1, VERSIONS[format_] + 1):
                version, newest = content.get("version"), VERSIONS[format_]
                raise refusal(f"this {format_} has format {version!r:.20}; this qnlpc reads up to {newest}")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise refusal(f"cannot be read: {error.strerror or error}") from None
    except (SafetensorError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise refusal(f"this is not a qnlpc {format_}, or it is cut short ({error})") from None
    if content.get("sha256") != _digest(content.get("description"), arrays):
        raise refusal(f"this {format_} is damaged: its contents do not match its checksum")
    return Contents(content["version"], content.get("description"), arrays)


def _digest(description: object, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(description).encode())
    for name in sorted(arrays):
        digest.update(repr((name, arrays[name].shape)).encode() + arrays[name].tobytes())
    return digest.hexdigest()
