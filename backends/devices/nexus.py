"""Quantinuum's hardware and hosted emulators, through Nexus."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from qnlpc.backends.devices.base import (
    EMULATED_QUBITS,
    Device,
    DeviceTask,
    Histogram,
    JobState,
    RemoteDevice,
    Status,
    parts_of,
)
from qnlpc.backends.devices.faults import Busy, DeviceError, LoginError, Rejected, Unreachable, http_fault, quotable
from qnlpc.backends.devices.helios import Helios, tagged_histogram
from qnlpc.backends.devices.ion_trap import IonCircuit, IonTrap, submitted
from qnlpc.backends.devices.quantinuum import H2
from qnlpc.backends.devices.tket_backend import histogram
from qnlpc.ir.errors import QnlpcError, require

PROJECT, _PROGRAM_NAME = "qnlpc", "qnlpc sentences"
# Quantinuum's guide to batch jobs states this limit.
_PROGRAMS_PER_JOB = 300
# The hosted emulators hold a state vector. A small one is as quick as the parts that are packed into it.
_EMULATED_QUBITS = {"H2-1E": 32, "H2-2E": 32, "H2-Emulator": 20, "Helios-1E": EMULATED_QUBITS}
_PACKED_EMULATED_QUBITS = 12
_LOGIN_HINT = "run `qnx login`"
_STATES: dict[str, JobState] = {
    **dict.fromkeys(["ERROR", "TERMINATED", "DEPLETED"], "failed"),
    **dict.fromkeys(["RUNNING", "CANCELLING"], "running"),
    "COMPLETED": "done",
    "CANCELLED": "cancelled",
}


class Nexus(RemoteDevice, IonTrap):
    """The service. A subclass says how its machine's programs are stored, configured and read."""

    unit = IonTrap.unit
    reports_bill = True

    def __init__(self, name: str) -> None:
        self.name = name
        self.limits = self.limits._replace(tasks=_PROGRAMS_PER_JOB)
        if emulated := _EMULATED_QUBITS.get(name):
            self.limits, self.packing_qubits = self.limits._replace(qubits=emulated), _PACKED_EMULATED_QUBITS
        self._secrets: set[str | None] = set()
        # A job's uploads and downloads are remembered, so that split shots and retries repeat none.
        self._uploaded: dict[object, Any] = {}
        self._downloaded: dict[object, Histogram] = {}

    @staticmethod
    def has_login() -> bool:
        return (Path.home() / os.environ.get("NEXUS_TOKEN_PATH", ".qnx/auth") / "token.json").is_file()

    @abstractmethod
    def _store(self, qnexus: ModuleType, circuit: IonCircuit) -> Any: ...

    @abstractmethod
    def _job_options(self, qnexus: ModuleType, tasks: Sequence[DeviceTask]) -> dict[str, Any]: ...

    @abstractmethod
    def _download(self, qnexus: ModuleType, item: Any) -> Histogram: ...

    def upload(self, task: DeviceTask) -> tuple[Any, DeviceTask]:
        key = tuple([part[:2] for part in parts_of(task)])
        if key not in self._uploaded:
            with self._client() as qnexus:
                self._uploaded[key] = self._store(qnexus, submitted(task))
        return self._uploaded[key], task

    def submit(self, name: str, uploads: Sequence[Any]) -> str:
        self._uploaded.clear()
        programs, tasks = map(list, zip(*uploads))
        caps = []
        if self.max_cost is not None:
            # Nexus caps each program by itself.
            costs = [self.cost([task]) for task in tasks]
            caps = [self.max_cost * cost / sum(costs) for cost in costs]
        with self._client() as qnexus:
            options = self._job_options(qnexus, tasks) | {"name": name, "project": self._project, "max_cost": caps}
            return str(qnexus.start_execute_job(programs, [task.shots for task in tasks], **options).id)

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
        """A program that fails, is cancelled or reaches its cap has still charged for the shots that it took."""
        with self._client() as qnexus:
            items = qnexus.jobs.results(qnexus.jobs.get(id=job), allow_incomplete=True)
            for item in items:
                if hasattr(item, "download_result") and item.id not in self._downloaded:
                    self._downloaded[item.id] = self._shots_of(qnexus, item)
        return [self._downloaded.pop(item.id, None) or None for item in items]

    def _shots_of(self, qnexus: ModuleType, item: Any) -> Histogram:
        """A program that was stopped may name a result that does not exist, which must not hold back the others."""
        try:
            return self._download(qnexus, item)
        except Rejected as refusal:
            if isinstance(refusal, LoginError) or item.last_status_detail.status.name == "COMPLETED":
                raise
            return {}

    def bill(self, job: str) -> float | None:
        with self._client() as qnexus:
            return qnexus.jobs.status(qnexus.jobs.get(id=job)).cost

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
            # qnexus answers 401 by renewing its token, and asks for the chunks of a result until it gets 404.
            expected = (401, 404) if response.request.url.params.get("chunk_number", "0") != "0" else (401,)
            if response.status_code >= 400 and response.status_code not in expected:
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


class NexusH2(Nexus, H2):
    summary = "Quantinuum H2 through Nexus; a final E is its hosted, noisy emulator"
    needs = (*H2.needs, "qnexus")

    def __init__(self, name: str) -> None:
        H2.__init__(self, name, "H2-2" if name.startswith("H2-2") else "H2-1")
        Nexus.__init__(self, name)

    def _store(self, qnexus: ModuleType, circuit: IonCircuit) -> Any:
        return qnexus.circuits.upload(circuit.tket(self.pulse), self._project, _PROGRAM_NAME)

    def _job_options(self, qnexus: ModuleType, tasks: Sequence[DeviceTask]) -> dict[str, Any]:
        return {"backend_config": qnexus.QuantinuumConfig(device_name=self.name)}

    def _download(self, qnexus: ModuleType, item: Any) -> Histogram:
        result = item.download_result()
        return histogram(result) if result.contains_measured_results else {}


class NexusEmulator(NexusH2):
    """Nexus counts the processor's time that this emulator takes, which cannot be foretold, and charges no HQC."""

    summary = "Nexus's own noisy emulator of H2, which takes from a quota of simulation time"
    unit = RemoteDevice.unit
    reports_bill = False
    cost, arrange = Device.cost, Device.arrange

    def submit(self, name: str, uploads: Sequence[Any]) -> str:
        self.max_cost = None
        return super().submit(name, uploads)


class NexusHelios(Nexus, Helios):
    summary = "Quantinuum Helios through Nexus, with loops; a final E is its hosted, noisy emulator"
    needs, extra = (*Helios.needs, "qnexus"), "quantinuum"
    needs_cap = True
    # We know of no published limit on shots, so this is H2's.
    limits = Helios.limits._replace(shots=10_000)

    def _store(self, qnexus: ModuleType, circuit: IonCircuit) -> Any:
        return qnexus.qir.upload(self.bitcode(circuit), _PROGRAM_NAME, self._project)

    def _job_options(self, qnexus: ModuleType, tasks: Sequence[DeviceTask]) -> dict[str, Any]:
        if self.name not in _EMULATED_QUBITS:
            return {"backend_config": qnexus.models.HeliosConfig(system_name=self.name)}
        emulator = qnexus.models.HeliosEmulatorConfig()
        return {
            "backend_config": qnexus.models.HeliosConfig(system_name=self.name, emulator_config=emulator),
            "n_qubits": [sum(part.program.shape.width for part in parts_of(task)) for task in tasks],
        }

    def _download(self, qnexus: ModuleType, item: Any) -> Histogram:
        # The client garbles a result of several chunks unless it is raw.
        result = item.download_result(qnexus.models.references.ResultVersions.RAW)
        return tagged_histogram(shot.entries for shot in result.results)


class H2Checker(NexusH2):
    summary = "Quantinuum's syntax checker: compiles the job and quotes its price, without running it"
    only_checks = True


class HeliosChecker(NexusHelios):
    summary = H2Checker.summary
    only_checks = True
