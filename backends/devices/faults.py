"""The ways in which a device, or the service in front of it, can fail."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qnlpc.ir.errors import QnlpcError


class DeviceError(QnlpcError):
    """A device, or the service in front of it, did not do what was asked."""


class Rejected(DeviceError):
    """The service refused the request, and would again."""


class LoginError(Rejected):
    """The credentials are missing, wrong or expired."""


class Unreachable(DeviceError):
    """No usable answer came. The request may still have been acted on."""

    retry_after = 0.0


class Busy(Unreachable):
    """The request was not acted on, and may be sent again."""


def http_fault(response: Any, service: str, login_hint: str, secrets: Iterable[str | None]) -> DeviceError:
    """The error for a failed response of `requests` or `httpx` that has been read."""
    status, retry_after = response.status_code, response.headers.get("Retry-After", "")
    if status in (401, 403):
        return LoginError(f"{service} refused the login (HTTP {status}); {login_hint}")
    if status < 500 and status not in (408, 429):
        return Rejected(f"{service} refused the request (HTTP {status}): {quotable(response.text, secrets)}")
    fault = (Busy if status == 429 else Unreachable)(f"{service} answered HTTP {status}")
    fault.retry_after = float(retry_after) if retry_after.isdecimal() else 0.0
    return fault


def quotable(text: object, secrets: Iterable[str | None] = ()) -> str:
    """Make a service's words fit for a terminal and a job record: short, printable, and free of credentials."""
    words = str(text)
    for secret in filter(None, secrets):
        words = words.replace(secret, "[hidden]")
    return "".join(character if character.isprintable() else " " for character in words[:300]).strip()
