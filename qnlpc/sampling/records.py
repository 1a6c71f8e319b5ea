"""Paid work on disk: a folder per run, holding its intent and one file per job.

A job's file is written before its request leaves, so whatever the service may know of, this folder does too.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from qnlpc.backends.devices.base import Histogram
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.support.storage import write_atomically
from qnlpc.sampling.results import Decoder, Reading, Sample, Subject

FORMAT, VERSION = "qnlpc-jobs", 2
_INTENT = "intent.json"
# A job is `sending` until its id is known, and `unsent` once it is clear that the service does not have it.
# It is `unknown` if no answer came and the service cannot be asked.
OPEN_STATES = ("sending", "queued", "running")


def jobs_folder() -> Path:
    """Not the cache, which people delete."""
    if chosen := os.environ.get("QNLPC_JOBS_DIR"):
        return Path(chosen)
    from platformdirs import user_data_path

    return user_data_path("qnlpc") / "jobs"


def fingerprint(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


class Piece(NamedTuple):
    """Some shots of one sentence, in one of a job's programs.

    Its bits are those from `first_bit` on, `bits` of them or else all, and were read from these physical `qubits`.
    """

    sentence: int
    shots: int
    program: int
    first_bit: int = 0
    bits: int | None = None
    qubits: tuple[int, ...] | None = None

    def own_counts(self, whole: Histogram | None) -> Histogram | None:
        if whole is None:
            return None
        own, span = Counter[str](), slice(self.first_bit, None if self.bits is None else self.first_bit + self.bits)
        for bits, count in whole.items():
            own[bits[span]] += count
        return dict(own)


@dataclass
class Job:
    """`counts` has what each of the `pieces` gave. `settles` is a time; see `jobs.py`.

    `cost` is the estimate, `cap` the most that the vendor may charge, and `billed` what it did charge.
    """

    name: str
    pieces: list[Piece]
    cost: float
    settles: float
    state: str = "sending"
    id: str | None = None
    message: str = ""
    counts: list[Histogram | None] = field(default_factory=list)
    cap: float | None = None
    billed: float | None = None
    expects_bill: bool = False

    @property
    def programs(self) -> int:
        return self.pieces[-1].program + 1

    @property
    def awaits_bill(self) -> bool:
        return self.expects_bill and self.billed is None and self.id is not None and self.state not in OPEN_STATES


@dataclass(frozen=True)
class Entry:
    subject: Subject
    shots: int
    decoder: Decoder


class Record:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name
        with _reading(folder / _INTENT) as intent:
            self.backend, self.unit, self.created = str(intent["backend"]), str(intent["unit"]), str(intent["created"])
            self.entries = [
                Entry(Subject(row["text"], Location(row["source"], row["line"])), row["shots"], Decoder(**row["bits"]))
                for row in intent["sentences"]
            ]
        self._jobs: dict[str, Job] = {}
        self.reload()

    @classmethod
    def open(cls, key: str, backend: str, unit: str, entries: Sequence[Entry], *, fresh: bool = False) -> Record:
        """The latest record of the work that has this `key`, or a new one."""
        from filelock import FileLock

        root = jobs_folder()
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(root / "lock"):
            folder = cls.latest(key)
            if folder is None or fresh:
                folder = root / f"{key}-{_attempt(folder) + 1 if folder else 1}"
                folder.mkdir(exist_ok=True)
                rows = [
                    {"source": e.subject.place.source, "line": e.subject.line, "text": e.subject.text}
                    | {"shots": e.shots, "bits": e.decoder._asdict()}
                    for e in entries
                ]
                created = datetime.now(UTC).isoformat(timespec="seconds")
                _write(folder / _INTENT, {"backend": backend, "unit": unit, "created": created, "sentences": rows})
        return cls(folder)

    @staticmethod
    def latest(key: str) -> Path | None:
        return max(record_folders(f"{key}-"), key=_attempt, default=None)

    @classmethod
    def named(cls, prefix: str) -> Record:
        folders = record_folders(prefix)
        matches = [folder for folder in folders if folder.name == prefix] or folders
        if len(matches) != 1:
            raise UsageError(f"{len(matches) or 'no'} runs have an id that starts with {prefix!r}; see `qnlpc jobs`")
        return cls(matches[0])

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs.values())

    @property
    def is_open(self) -> bool:
        return any(job.state in OPEN_STATES for job in self.jobs)

    @property
    def awaits_bill(self) -> bool:
        return any(job.awaits_bill for job in self.jobs)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out, and see what they did meanwhile."""
        from filelock import FileLock

        with FileLock(self.folder / "lock"):
            self.reload()
            yield

    def reload(self) -> None:
        for path in sorted(self.folder.glob("qnlpc-*.json")):
            if path.stem not in self._jobs or not self._jobs[path.stem].counts:
                with _reading(path) as fields:
                    pieces = [_piece(**each) for each in fields.pop("pieces")]
                    self._jobs[path.stem] = Job(pieces=pieces, **fields)

    def new_name(self) -> str:
        """Unique even among the machines that share an account."""
        return f"qnlpc-{self.id}-{len(self._jobs) + 1:04}-{os.urandom(4).hex()}"

    def save(self, job: Job) -> None:
        _write(self.folder / f"{job.name}.json", vars(job) | {"pieces": [piece._asdict() for piece in job.pieces]})
        self._jobs[job.name] = job

    def missing_shots(self, *, counting_open: bool = True) -> list[int]:
        """For each sentence, the shots that no job has delivered or, with `counting_open`, still may."""
        missing = [entry.shots for entry in self.entries]
        for job in self.jobs:
            if counting_open and job.state in (*OPEN_STATES, "unknown"):
                delivered = [piece.shots for piece in job.pieces]
            else:
                delivered = [sum((histogram or {}).values()) for histogram in job.counts]
            for piece, shots in zip(job.pieces, delivered):
                missing[piece.sentence] = max(0, missing[piece.sentence] - shots)
        return missing

    def samples(self, sentences: Sequence[Any] | None = None) -> list[Sample | None]:
        """Each sentence's result from the shots that have come, or None if none has."""
        readings: list[list[Reading]] = [[] for _ in self.entries]
        for job in self.jobs:
            for piece, histogram in zip(job.pieces, job.counts):
                readings[piece.sentence] += [Reading(histogram, piece.qubits)] if histogram else []
        rows = zip(self.entries, sentences or [entry.subject for entry in self.entries], readings)
        return [entry.decoder.sample(about, self.backend, seen) if seen else None for entry, about, seen in rows]

    @property
    def state(self) -> str:
        states = [job.state for job in self.jobs]
        if self.is_open:
            return next(state for state in ("sending", "running", "queued") if state in states)
        if not any(self.missing_shots(counting_open=False)):
            return "done"
        ended_badly = (state for state in reversed(states) if state in ("failed", "cancelled", "unknown"))
        return next(ended_badly, "incomplete" if set(states) == {"done"} else "unsent")

    def summary(self) -> dict[str, Any]:
        """`cost` is the estimate. `billed` is None until the vendor has billed every job."""
        sent = [job for job in self.jobs if job.state != "unsent"]
        bills = [job.billed for job in sent if job.billed is not None]
        shown = ("name", "id", "state", "message", "programs", "cost", "cap", "billed")
        return {
            **{field: getattr(self, field) for field in ("id", "created", "backend", "state", "unit")},
            "sentences": len(self.entries),
            "shots": sum(entry.shots for entry in self.entries),
            "cost": sum(job.cost for job in sent),
            "billed": sum(bills) if bills and len(bills) == len(sent) else None,
            "jobs": [{name: getattr(job, name) for name in shown} for job in self.jobs],
            "folder": str(self.folder),
        }

    def trouble(self) -> str:
        """Why results are missing."""
        if self.is_open:
            return f"run {self.id} is still {self.state}; `qnlpc jobs fetch {self.id}` gets its results later"
        if doubtful := next((job for job in self.jobs if job.state == "unknown"), None):
            return (
                f"a job may have reached {self.backend}, which cannot look it up; if the vendor's list of jobs lacks "
                f"it, delete {self.folder / doubtful.name}.json and run again"
            )
        cause = next((f" ({job.message})" for job in reversed(self.jobs) if job.message and job.state != "done"), "")
        verbs = {"failed": "failed", "cancelled": "was cancelled", "incomplete": "lacks some of its shots"}
        verb = verbs.get(self.state, "was not submitted in full")
        return f"run {self.id} on {self.backend} {verb}{cause}; the same command again submits only what is missing"


def record_folders(prefix: str = "") -> list[Path]:
    root = jobs_folder()
    names = os.listdir(root) if root.is_dir() else []
    return [root / name for name in sorted(names) if name.startswith(prefix) and (root / name / _INTENT).exists()]


def _piece(qubits: Sequence[int] | None = None, **fields: Any) -> Piece:
    return Piece(**fields, qubits=None if qubits is None else tuple(qubits))


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """There each piece of a job was a pair, and a program of its own."""
    if "pieces" not in fields:
        return fields
    pairs = enumerate(fields["pieces"])
    return fields | {"pieces": [{"sentence": number, "shots": shots, "program": n} for n, (number, shots) in pairs]}


def _attempt(folder: Path) -> int:
    number = folder.name.rpartition("-")[2]
    return int(number) if number.isdecimal() else 0


def _write(path: Path, fields: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, "version": VERSION, **fields}).encode())
    if os.name == "posix":
        # The new names must survive a power cut too, or a job that was sent would be sent again.
        for folder in path.parents[:2]:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextmanager
def _reading(path: Path) -> Iterator[dict[str, Any]]:
    """A file that cannot be understood stops the run: taking it for absent could pay for a job twice."""
    try:
        fields = json.loads(path.read_bytes())
        format_, version = fields.pop("format"), fields.pop("version")
        if format_ != FORMAT or version not in range(1, VERSION + 1):
            cause = f"this job record has version {version}, but qnlpc reads up to {VERSION}"
            raise InputError(cause, Location(str(path)))
        yield _from_version_1(fields) if version == 1 else fields
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            "this job record is damaged; check the vendor's list of jobs, then delete its folder", Location(str(path))
        ) from None
