"""IBM's hardware, through the Qiskit runtime."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.backends.devices.aer import BITS, slot_values
from qnlpc.backends.devices.base import DeviceTask, Histogram, JobState, RemoteDevice, SideBySide, Status
from qnlpc.backends.devices.faults import Busy, DeviceError, LoginError, Rejected, Unreachable, http_fault, quotable
from qnlpc.backends.devices.ibm_targets import LONGEST_JOB_SECONDS, IbmTarget
from qnlpc.ir.errors import QnlpcError, require

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

_LOGIN_HINT = "save a valid API key with QiskitRuntimeService.save_account, or set QISKIT_IBM_TOKEN"
_STATES: dict[str, JobState] = {"RUNNING": "running", "DONE": "done", "ERROR": "failed", "CANCELLED": "cancelled"}
_RATE_WINDOW_SECONDS = 60.0


class IbmRuntime(IbmTarget, RemoteDevice):
    summary = "IBM hardware, by its name: ibm_kingston, ibm_miami..."
    cap_step = 1.0
    reports_bill = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._runtime = require("qiskit_ibm_runtime", self.extra)
        self._service: Any = None
        self._secrets: set[str] = set()
        self._fault: DeviceError | None = None
        self._posted = False

    @staticmethod
    def has_login() -> bool:
        saved = Path.home() / ".qiskit" / "qiskit-ibm.json"
        return bool(os.environ.get("QISKIT_IBM_TOKEN")) or (saved.is_file() and saved.stat().st_size > len("{}"))

    def connect(self) -> None:
        if self.backend is not None:
            return
        with self._translated():
            self._service = self._open_service()
            backend = self._service.backend(self.name)
            backend.target  # noqa: B018  (fetched on first use, which must be in here)
            self.adopt(backend)

    def submit(self, name: str, uploads: Sequence[DeviceTask]) -> str:
        pubs: list[tuple[Any, ...]] = []
        for _, alike in groupby(uploads, lambda task: id(task.program)):
            tasks = list(alike)
            program = tasks[0].program
            circuit = self.for_hardware(_joined(program) if isinstance(program, SideBySide) else program)
            rows = np.array([slot_values(circuit, task.angles) for task in tasks])
            pubs += [(circuit, rows)] if circuit.num_parameters else [(circuit,)] * len(tasks)
        options: dict[str, Any] = {"environment": {"job_tags": [name]}}
        if self.max_cost is not None:
            options["max_execution_time"] = int(min(self.max_cost, LONGEST_JOB_SECONDS))
        self._posted = False
        try:
            with self._translated():
                return str(self._runtime.Sampler(self.backend, options).run(pubs, shots=uploads[0].shots).job_id())
        except DeviceError as error:
            if self._posted:
                raise Unreachable(error.message) from None
            if isinstance(error, Busy | Rejected):
                raise
            raise (Busy if isinstance(error, Unreachable) else Rejected)(error.message) from None

    def find(self, name: str) -> str | None:
        self.connect()
        with self._translated():
            return next((job.job_id() for job in self._service.jobs(limit=1, job_tags=[name])), None)

    def status(self, job: str) -> Status:
        with self._job(job) as remote:
            state = _STATES.get(remote.status(), "queued")
            return Status(state, quotable(remote.error_message(), self._secrets) if state == "failed" else "")

    def results(self, job: str, state: str) -> list[Histogram | None]:
        if state != "done":
            return []
        with self._job(job) as remote:
            arrays = [pub.data[BITS] for pub in remote.result()]
        return [
            dict(Counter(bits[::-1] for bits in array.get_bitstrings(row)))
            for array in arrays
            for row in np.ndindex(array.shape)
        ]

    def bill(self, job: str) -> float | None:
        # The client's own `usage` gives 0 for a bill that is still open.
        with self._job(job) as remote:
            usage = remote.metrics().get("usage", {})
        return None if usage.get("status", "pending") == "pending" else usage.get("qpu_charge_time_seconds")

    def cancel(self, job: str) -> None:
        with self._job(job) as remote:
            if not remote.in_final_state():
                remote.cancel()

    @contextmanager
    def _job(self, job: str) -> Iterator[Any]:
        self.connect()
        with self._translated():
            yield self._service.job(job)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        """The client swallows some faults and raises something vaguer later, so the last one seen is the cause."""
        from qiskit_ibm_runtime.accounts import AccountNotFoundError, InvalidAccountError

        self._fault = None
        try:
            yield
        except QnlpcError:
            raise
        except AccountNotFoundError:
            raise LoginError(f"there is no IBM account here; {_LOGIN_HINT}") from None
        except InvalidAccountError as error:
            status = getattr(error.__cause__, "status_code", None)
            if isinstance(error.__cause__, OSError) or (status and (status == 429 or status >= 500)):
                raise Unreachable("IBM's login service cannot be reached") from None
            raise LoginError(f"IBM refused the login; {_LOGIN_HINT}") from None
        except Exception as error:
            raise self._fault or DeviceError(f"{self.name}: {quotable(error, self._secrets)}") from None

    def _open_service(self) -> Any:
        """IBM's client, with time-outs and no repeated requests.

        As it comes, it waits for ever, and repeats a submission after HTTP 500, which can pay twice.
        It has no option for either, so each of its sessions gets our transport as it is taken into use.
        """
        from requests.adapters import HTTPAdapter

        device = self

        class Transport(HTTPAdapter):
            def send(self, request: Any, *_: Any, **options: Any) -> Any:
                return device._exchange(super().send, request, options)

        class Service(self._runtime.QiskitRuntimeService):  # type: ignore[name-defined]
            def __setattr__(self, name: str, value: Any) -> None:
                if name == "_account":
                    device._secrets.add(value.token)
                if name == "_active_api_client":
                    for scheme in ("http://", "https://"):
                        value._session.mount(scheme, Transport())
                super().__setattr__(name, value)

        return Service()

    def _exchange(self, send: Any, request: Any, options: dict[str, Any]) -> Any:
        self._secrets.add(request.headers.get("Authorization", "").partition(" ")[2])
        posted_before = self._posted
        self._posted |= request.method == "POST"
        try:
            response = send(request, **options | {"timeout": self.timeout})
            response.content  # noqa: B018  (read on first use, which must be in here)
        except OSError as error:
            self._fault = Unreachable(f"IBM cannot be reached ({type(error).__name__})")
            raise self._fault from None
        submits = request.method == "POST" and request.path_url.endswith("/jobs")
        # The client gives 404 and 409 meanings of its own, but a submission that gets either has started nothing.
        if response.status_code < 400 or (response.status_code in (404, 409) and not submits):
            return response
        self._fault = http_fault(response, "IBM", _LOGIN_HINT, self._secrets)
        if submits and response.status_code == 409:
            self._fault.message += "; the job would pass the usage limit of your IBM instance"
        if submits and isinstance(self._fault, Busy):
            # IBM counts submissions by the minute, and need not say how long to wait.
            self._fault.retry_after = self._fault.retry_after or _RATE_WINDOW_SECONDS
        if isinstance(self._fault, Busy | Rejected):
            self._posted = posted_before
        raise self._fault


def _joined(program: SideBySide) -> QuantumCircuit:
    """One circuit with numbers for angles. The parts are on their own qubits already."""
    from qiskit import ClassicalRegister, QuantumCircuit

    bits = ClassicalRegister(sum(part.program.num_clbits for part in program.parts), BITS)
    whole, start = QuantumCircuit(*program.parts[0].program.qregs, bits), 0
    for circuit, angles, _ in program.parts:
        bound = circuit.assign_parameters(slot_values(circuit, angles))
        whole.compose(bound, clbits=bits[start : start + circuit.num_clbits], inplace=True)
        start += circuit.num_clbits
    return whole
