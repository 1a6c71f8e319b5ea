"""Quantinuum's hardware and hosted emulators, through Nexus."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from qnlpc.backends.devices.base import DeviceTask, Histogram, JobState, RemoteDevice, Status
from qnlpc.backends.devices.faults import Busy, DeviceError, LoginError, Unreachable, http_fault, quotable
from qnlpc.backends.devices.quantinuum import H2, hqc
from qnlpc.backends.devices.tket_backend import histogram
from qnlpc.ir.errors import QnlpcError, require

PROJECT = "qnlpc"
_PROGRAMS_PER_JOB = 300
_LOGIN_HINT = "run `qnx login`"
_STATES: dict[str, JobState] = {
    **dict.fromkeys(["ERROR", "TERMINATED", "DEPLETED"], "failed"),
    **dict.fromkeys(["RUNNING", "CANCELLING"], "running"),
    "COMPLETED": "done",
    "CANCELLED": "cancelled",
}


class Nexus(RemoteDevice, H2):
    summary = "Quantinuum H2 through Nexus; a final E is its hosted, noisy emulator"
    needs = (*H2.needs, "qnexus")
    unit = "HQC"

    def __init__(self, name: str) -> None:
        H2.__init__(self, name, name.removesuffix("E"))
        self.limits = self.limits._replace(tasks=_PROGRAMS_PER_JOB)
        self._secrets: set[str | None] = set()
        # A job's uploads and downloads are remembered, so that split shots and retries repeat none.
        self._uploaded: dict[tuple[int, tuple[float, ...]], Any] = {}
        self._downloaded: dict[object, Histogram] = {}

    @staticmethod
    def has_login() -> bool:
        return (Path.home() / os.environ.get("NEXUS_TOKEN_PATH", ".qnx/auth") / "token.json").is_file()

    def cost(self, tasks: Sequence[DeviceTask]) -> float:
        return sum(hqc(self.native(program, angles), shots) for program, angles, shots in tasks)

    def upload(self, task: DeviceTask) -> Any:
        key = id(task.program), task.angles
        if key not in self._uploaded:
            with self._client() as qnexus:
                circuit = self.native(task.program, task.angles)
                self._uploaded[key] = qnexus.circuits.upload(circuit, self._project, "qnlpc sentence")
        return self._uploaded[key], task.shots

    def submit(self, name: str, uploads: Sequence[Any]) -> str:
        self._uploaded.clear()
        programs, shots = map(list, zip(*uploads))
        with self._client() as qnexus:
            config = qnexus.QuantinuumConfig(device_name=self.name)
            return str(qnexus.start_execute_job(programs, shots, config, name, project=self._project).id)

    def find(self, name: str) -> str | None:
        with self._client() as qnexus:
            return next((str(job.id) for job in qnexus.jobs.get_all(name_exact=[name])), None)

    def status(self, job: str) -> Status:
        with self._client() as qnexus:
            found = qnexus.jobs.status(qnexus.jobs.get(id=job))
        state = _STATES.get(found.status.name, "queued")
        cause = f"{found.status.name.lower()}: {found.error_detail or found.message}"
        return Status(state, quotable(cause, self._secrets) if state == "failed" else "")

    def results(self, job: str, state: str) -> list[Histogram | None]:
        """A job that fails or is cancelled midway has still charged for the programs that it finished."""
        with self._client() as qnexus:
            items = qnexus.jobs.results(qnexus.jobs.get(id=job), allow_incomplete=True)
            for item in items:
                finished = hasattr(item, "download_result") and item.last_status_detail.status.name == "COMPLETED"
                if finished and item.id not in self._downloaded:
                    self._downloaded[item.id] = histogram(item.download_result())
        return [self._downloaded.pop(item.id, None) for item in items]

    def cancel(self, job: str) -> None:
        with self._client() as qnexus:
            qnexus.jobs.cancel(qnexus.jobs.get(id=job))

    @cached_property
    def _project(self) -> Any:
        """The user's active project, if a script has set one."""
        import qnexus

        return qnexus.context.get_active_project() or qnexus.projects.get_or_create(PROJECT)

    @contextmanager
    def _client(self) -> Iterator[ModuleType]:
        """qnexus, with time-outs and our errors. Its one client is the user's too, so both last only this long."""
        qnexus = require("qnexus", self.extra)
        import httpx

        try:
            client = qnexus.client.get_nexus_client()
        except ValueError:
            # The parser's message would quote the file, token and all.
            raise LoginError(f"the stored Nexus login is damaged; {_LOGIN_HINT}") from None
        if not client.auth.cookies:
            raise LoginError(f"there is no Nexus login here; {_LOGIN_HINT}")
        hooks = client.event_hooks

        def before(request: httpx.Request) -> None:
            request.extensions["timeout"] = httpx.Timeout(self.timeout).as_dict()
            self._secrets.update(cookie.value for cookie in client.auth.cookies.jar)

        def after(response: httpx.Response) -> None:
            # qnexus answers 401 by renewing its token.
            if response.status_code >= 400 and response.status_code != 401:
                response.read()
                raise http_fault(response, "Nexus", _LOGIN_HINT, self._secrets)

        client.event_hooks = {"request": [*hooks["request"], before], "response": [*hooks["response"], after]}
        try:
            yield qnexus
        except QnlpcError:
            raise
        except httpx.TransportError as error:
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise (Busy if unsent else Unreachable)(f"Nexus cannot be reached ({type(error).__name__})") from None
        except Exception as error:
            if isinstance(error, qnexus.exceptions.AuthenticationError) or getattr(error, "status_code", 0) == 401:
                raise LoginError(f"the Nexus login has expired; {_LOGIN_HINT}") from None
            raise DeviceError(f"Nexus: {type(error).__name__}: {quotable(error, self._secrets)}") from None
        finally:
            client.event_hooks = hooks
