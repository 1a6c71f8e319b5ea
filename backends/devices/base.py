"""What a device must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from qnlpc.backends.devices.faults import DeviceError
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import LimitError

if TYPE_CHECKING:
    import pytket

# An emulator holds a state vector, whatever the width of the device that it stands for.
EMULATED_QUBITS = 26

Histogram = dict[str, int]
"""How often each string of bits was seen. Character k is bit k of `plan_readout`."""


class DeviceTask(NamedTuple):
    """One circuit to run. `program` is what `Device.fit` made of it, and `angles` fills its slots, in radians."""

    program: Any
    angles: tuple[float, ...]
    shots: int


class Limits(NamedTuple):
    """The most that a device takes; None is no limit. `shots` is per task; `tasks` and `job_shots` are per job."""

    qubits: int | None = None
    bits: int | None = None
    shots: int | None = None
    tasks: int | None = None
    job_shots: int | None = None
    equal_shots: bool = False


JobState = Literal["queued", "running", "done", "failed", "cancelled"]


class Status(NamedTuple):
    """How far a job has come, and the service's reason if it failed."""

    state: JobState
    message: str = ""


class Device(ABC):
    """A machine, or a model of one, that runs circuits shot by shot.

    `needs` lists the modules that it imports and `extra` installs them; `qnlpc backends` shows both and `summary`.
    """

    summary = ""
    needs: tuple[str, ...] = ()
    extra = ""
    limits = Limits()
    takes_qir = False

    def __init__(self, name: str) -> None:
        self.name = name

    def connect(self) -> None:
        """Fetch whatever `fit` and `limits` need from a service. Called before them, perhaps many times."""
        return None

    def fit(self, circuit: Circuit) -> Any:
        """Compile one shape, with its angles left free. Raise `LimitError` if it does not fit."""
        self.check_width(circuit.width)
        return circuit

    def native(self, program: Any, angles: Sequence[float]) -> pytket.Circuit | None:
        """The circuit that would run, or None for a device that takes any gate on any qubits."""
        return None

    @abstractmethod
    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]: ...

    def check_width(self, width: int) -> None:
        if self.limits.qubits is not None and width > self.limits.qubits:
            raise LimitError(
                f"the circuit needs {width:,} qubits, but {self.name} has {self.limits.qubits}; "
                "-O2 and -O3 reuse qubits, and --qubits sets how many each wire takes"
            )


class RemoteDevice(Device):
    """A device that queues jobs and charges for them. `qnlpc.sampling.jobs` records, retries and waits.

    Every request gives up after `timeout` seconds. All methods but `submit` must be safe to repeat.
    """

    unit = "shots"
    timeout = 60.0
    can_find = True

    @staticmethod
    def has_login() -> bool:
        """Whether the vendor's store holds a login, for `qnlpc backends`. Imports and contacts nothing."""
        return True

    def cost(self, tasks: Sequence[DeviceTask]) -> float:
        """An estimate for one job, in `unit`."""
        return sum(task.shots for task in tasks)

    def upload(self, task: DeviceTask) -> Any:
        """Do what can be done for free before `submit`."""
        return task

    @abstractmethod
    def submit(self, name: str, uploads: Sequence[Any]) -> str:
        """Start one job and return its id, sending the request at most once.

        Raise `Busy` or `Rejected` only if no job can have been started.
        """

    @abstractmethod
    def find(self, name: str) -> str | None:
        """The id of the job submitted under this name, if there is one."""

    @abstractmethod
    def status(self, job: str) -> Status: ...

    @abstractmethod
    def results(self, job: str, state: str) -> list[Histogram | None]:
        """The counts of a job that has ended in `state`: one per task, None where it did not run; or none at all."""

    @abstractmethod
    def cancel(self, job: str) -> None: ...

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        raise DeviceError(f"{self.name} charges for its jobs, so they must go through a Sampler, which records them")
