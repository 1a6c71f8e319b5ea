"""Any pytket `Backend` as a device."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from json import dumps, loads
from typing import TYPE_CHECKING, Any

from qnlpc.backends.devices.base import Device, DeviceTask, Histogram, JobState, Limits, RemoteDevice, Status
from qnlpc.backends.devices.faults import DeviceError, Unreachable, quotable
from qnlpc.backends.measurement import REGISTER_BITS, REGISTER_STEMS
from qnlpc.backends.tket import shape_to_tket
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import LimitError, UsageError

if TYPE_CHECKING:
    import pytket
    from pytket.backends import Backend, ResultHandle
    from pytket.backends.backendresult import BackendResult

# Those of `plan_readout`, or the single stem of a packed program or of one that went through Qiskit.
# A job that a version 1 record left at a service has `post` and `junk` for the first and the last.
_REGISTERS = ("post", *REGISTER_STEMS, "junk", "c")
_STATES: dict[str, JobState] = {"COMPLETED": "done", "RUNNING": "running", "CANCELLED": "cancelled", "ERROR": "failed"}


def wrap(backend: Backend) -> Device:
    """A backend whose handles outlive the process is taken for a service that charges."""
    if not backend.supports_counts:
        raise UsageError(f"{type(backend).__name__} gives no counts, so it cannot run shots")
    info = backend.backend_info
    name = (info and info.device_name) or type(backend).__name__
    remote = backend.persistent_handles and not getattr(backend, "is_local_emulator", False)
    return (RemoteTket if remote else TketDevice)(name, backend)


def bit_order(bits: Sequence[pytket.Bit]) -> list[pytket.Bit]:
    """Our bits in the order of `plan_readout`, without any that a backend has added for itself."""

    def place(bit: pytket.Bit) -> tuple[int, int]:
        stem = bit.reg_name.rstrip("0123456789")
        return _REGISTERS.index(stem), int(bit.reg_name[len(stem) :] or 0) * REGISTER_BITS + bit.index[0]

    return sorted((bit for bit in bits if bit.reg_name.startswith(_REGISTERS)), key=place)


def histogram(result: BackendResult) -> Histogram:
    counts = result.get_counts(cbits=bit_order(result.get_bitlist()))
    return {"".join(map(str, bits)): int(count) for bits, count in counts.items()}


def _substituted(program: pytket.Circuit, angles: Sequence[float]) -> pytket.Circuit:
    circuit = program.copy()
    circuit.symbol_substitution({symbol: angles[int(symbol.name[1:])] / math.pi for symbol in program.free_symbols()})
    return circuit


class TketDevice(Device):
    def __init__(self, name: str, backend: Backend) -> None:
        super().__init__(name)
        self.backend = backend
        info = backend.backend_info
        stated = info.misc if info else {}
        self.limits = Limits(
            qubits=(info.n_nodes or None) if info and info.architecture is not None else None,
            bits=info.n_cl_reg * REGISTER_BITS if info and info.n_cl_reg else None,
            shots=stated.get("max_n_shots") or stated.get("n_shots"),
        )

    def fit(self, circuit: Circuit) -> Any:
        """A pytket circuit, or the shape itself for a backend that routes only circuits whose angles are numbers."""
        self.check_width(circuit.width)
        try:
            program: Any = self._compiled(circuit)
        except ValueError:
            program = circuit
        trial = self.native(program, [1.0] * len(circuit.ops))
        for predicate in self.backend.required_predicates:
            if not predicate.verify(trial):
                raise LimitError(
                    f"the circuit does not fit {self.name}, which requires {quotable(predicate)}; "
                    "if it cannot measure or reset midway, pass --no-reuse"
                )
        return program

    def native(self, program: Any, angles: Sequence[float]) -> pytket.Circuit:
        return self._compiled(program.bind(angles)) if isinstance(program, Circuit) else _substituted(program, angles)

    def _compiled(self, circuit: Circuit) -> pytket.Circuit:
        try:
            # Level 0 rebases and routes. Higher ones turn free angles into unwieldy, ill-conditioned formulas.
            return self.backend.get_compiled_circuit(shape_to_tket(circuit), optimisation_level=0)
        except (RuntimeError, ValueError) as error:
            if isinstance(error, ValueError) and circuit.is_symbolic:
                raise
            raise LimitError(f"the circuit does not fit {self.name}: {quotable(error)}") from None

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        histograms = []
        for index, (program, angles, shots) in enumerate(tasks):
            # Simulators count up from the seed shot by shot, so seeds that lie close give the same shots.
            own_seed = (seed + index * 0x9E3779B1) % (1 << 31)
            handle = self.backend.process_circuit(self.native(program, angles), n_shots=shots, seed=own_seed)
            histograms.append(histogram(self.backend.get_result(handle)))
            self.backend.pop_result(handle)
        return histograms


class RemoteTket(RemoteDevice, TketDevice):
    """pytket has no way to price a job or to find one by name, and its time-outs are each backend's own."""

    can_find = False

    def __init__(self, name: str, backend: Backend) -> None:
        TketDevice.__init__(self, name, backend)
        # `process_circuits` may stop half way, with no word of what it started.
        self.limits = self.limits._replace(tasks=1)

    def upload(self, task: DeviceTask) -> tuple[pytket.Circuit, int]:
        return self.native(task.program, task.angles), task.shots

    def submit(self, name: str, uploads: Sequence[Any]) -> str:
        [(circuit, shots)] = uploads
        with self._translated():
            return dumps(list(self.backend.process_circuit(circuit, n_shots=shots)))

    def find(self, name: str) -> str | None:
        return None

    def status(self, job: str) -> Status:
        with self._translated():
            found = self.backend.circuit_status(_handle(job))
        state = _STATES.get(found.status.name, "queued")
        return Status(state, quotable(found.message) if state == "failed" else "")

    def results(self, job: str, state: str) -> list[Histogram | None]:
        with self._translated():
            return [histogram(self.backend.get_result(_handle(job)))] if state == "done" else []

    def cancel(self, job: str) -> None:
        with self._translated():
            self.backend.cancel(_handle(job))

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unreachable(f"{self.name} cannot be reached ({type(error).__name__})") from None
        except Exception as error:
            raise DeviceError(f"{self.name}: {quotable(error)}") from error


def _handle(job: str) -> ResultHandle:
    from pytket.backends import ResultHandle

    return ResultHandle(*loads(job))
