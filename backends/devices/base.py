"""What a device must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from qnlpc.backends.devices.faults import DeviceError
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import LimitError, UsageError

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


class SideBySide(NamedTuple):
    """The `program` of a task that runs several at once, on qubits of their own. Their bits follow each other."""

    parts: tuple[DeviceTask, ...]


def parts_of(task: DeviceTask) -> tuple[DeviceTask, ...]:
    return task.program.parts if isinstance(task.program, SideBySide) else (task,)


class Placed(NamedTuple):
    """The task of this `number`, as it runs within a program, of whose bits it takes `bits`. None is all of them."""

    number: int
    task: DeviceTask
    bits: int | None = None


class Limits(NamedTuple):
    """The most that a device takes; None is no limit. `shots` is per task; `tasks` and `job_shots` are per job.

    With `equal_shots`, all tasks of a job have one number of shots.
    """

    qubits: int | None = None
    bits: int | None = None
    shots: int | None = None
    tasks: int | None = None
    job_shots: int | None = None
    equal_shots: bool = False
    jobs_per_minute: int | None = None


JobState = Literal["queued", "running", "done", "failed", "cancelled"]


class Status(NamedTuple):
    """How far a job has come, and the service's reason if it failed."""

    state: JobState
    message: str = ""


class Device(ABC):
    """A machine, or a model of one, that runs circuits shot by shot.

    `needs` lists the modules that it imports and `extra` installs them; `qnlpc backends` shows both and `summary`.
    `unit` is that of its price, or of the price of the machine that it emulates. `lacks_loops` says why it cannot
    repeat until success; where that is empty, `fit` is also given the circuits of `nest_loops`.
    """

    summary = ""
    needs: tuple[str, ...] = ()
    extra = ""
    limits = Limits()
    takes_qir = False
    unit = ""
    lacks_loops = "it does not take QIR with loops"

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

    def measured_qubits(self, program: Any) -> tuple[int, ...] | None:
        """The physical qubit that each bit is read from, or None for a device whose qubits are all alike."""
        return None

    def arrange(self, tasks: Sequence[DeviceTask]) -> list[list[Placed]]:
        """Share tasks among programs, where that is cheaper. An emulator is still given each part by itself."""
        return each_alone(tasks)

    def cost(self, tasks: Sequence[DeviceTask]) -> float:
        """An estimate for one job, in `unit`."""
        return sum(task.shots for task in tasks)

    @abstractmethod
    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]: ...

    def check_loops(self) -> None:
        if self.lacks_loops:
            raise UsageError(no_loops(self.name, self.lacks_loops))

    def check_width(self, width: int) -> None:
        if self.limits.qubits is not None and width > self.limits.qubits:
            raise LimitError(
                f"the circuit needs {width:,} qubits, but {self.name} has {self.limits.qubits}; "
                "-O2 and -O3 reuse qubits, and --qubits sets how many each wire takes"
            )


def each_alone(tasks: Sequence[DeviceTask]) -> list[list[Placed]]:
    return [[Placed(number, task)] for number, task in enumerate(tasks)]


def no_loops(backend: str, reason: str) -> str:
    return f"{backend} cannot repeat until success, since {reason}; Helios-1 can, and so can its emulator, selene"


class RemoteDevice(Device):
    """A device that queues jobs and charges for them. `qnlpc.sampling.jobs` records, retries and waits.

    Every request gives up after `timeout` seconds. All methods but `submit` must be safe to repeat.

    `max_cost`, if set, is the cap that `submit` asks the service to put on the job; it is a multiple of any `cap_step`.
    A service that `needs_cap` always gets one. One that `only_checks` compiles and prices a job, but does not run it.
    """

    unit = "shots"
    timeout = 60.0
    can_find = True
    max_cost: float | None = None
    cap_step: float | None = None
    needs_cap = False
    reports_bill = False
    only_checks = False

    @staticmethod
    def has_login() -> bool:
        """Whether the vendor's store holds a login, for `qnlpc backends`. Imports and contacts nothing."""
        return True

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
        """The counts of a job that has ended in `state`: one per task, None where it did not run; or none at all.

        A task that was stopped midway gives the shots that it had taken.
        """

    def bill(self, job: str) -> float | None:
        """What an ended job was charged, in `unit`; None while that is open. Asked only if it `reports_bill`."""
        return None

    @abstractmethod
    def cancel(self, job: str) -> None: ...

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        raise DeviceError(f"{self.name} charges for its jobs, so they must go through a Sampler, which records them")
