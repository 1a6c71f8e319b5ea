"""Paid work on disk: a folder per run, holding its intent and one file per job.

A job's file is written before its request leaves, so whatever the service may know of, this folder does too.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from qnlpc.backends.devices.base import Histogram
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.support.storage import write_atomically
from qnlpc.sampling.results import Decoder, Sample, Subject

FORMAT, VERSION = "qnlpc-jobs", 1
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


@dataclass
class Job:
    """`pieces` lists (sentence number, shots), and `counts` what each gave. `settles` is a time; see `jobs.py`."""

    name: str
    pieces: list[tuple[int, int]]
    cost: float
    settles: float
    state: str = "sending"
    id: str | None = None
    message: str = ""
    counts: list[Histogram | None] = field(default_factory=list)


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
                    self._jobs[path.stem] = Job(**fields)

    def new_name(self) -> str:
        """Unique even among the machines that share an account."""
        return f"qnlpc-{self.id}-{len(self._jobs) + 1:04}-{os.urandom(4).hex()}"

    def save(self, job: Job) -> None:
        _write(self.folder / f"{job.name}.json", vars(job))
        self._jobs[job.name] = job

    def missing_shots(self, *, counting_open: bool = True) -> list[int]:
        """For each sentence, the shots that no job has delivered or, with `counting_open`, still may."""
        missing = [entry.shots for entry in self.entries]
        for job in self.jobs:
            for place, (sentence, shots) in enumerate(job.pieces):
                if (counting_open and job.state in (*OPEN_STATES, "unknown")) or (
                    job.counts and job.counts[place] is not None
                ):
                    missing[sentence] = max(0, missing[sentence] - shots)
        return missing

    def samples(self, sentences: Sequence[Any] | None = None) -> list[Sample | None]:
        """Each sentence's result, or None while some of its shots are missing."""
        histograms: list[list[Histogram]] = [[] for _ in self.entries]
        for job in self.jobs:
            for (sentence, _), histogram in zip(job.pieces, job.counts):
                histograms[sentence].append(histogram or {})
        subjects = sentences or [entry.subject for entry in self.entries]
        rows = zip(self.entries, subjects, histograms, self.missing_shots(counting_open=False))
        return [None if gap else entry.decoder.sample(about, self.backend, seen) for entry, about, seen, gap in rows]

    @property
    def state(self) -> str:
        states = [job.state for job in self.jobs]
        if self.is_open:
            return next(state for state in ("sending", "running", "queued") if state in states)
        if not any(self.missing_shots(counting_open=False)):
            return "done"
        return next((state for state in reversed(states) if state in ("failed", "cancelled", "unknown")), "unsent")

    def summary(self) -> dict[str, Any]:
        return {
            **{field: getattr(self, field) for field in ("id", "created", "backend", "state", "unit")},
            "sentences": len(self.entries),
            "shots": sum(entry.shots for entry in self.entries),
            "cost": sum(job.cost for job in self.jobs if job.state != "unsent"),
            "jobs": [{"name": job.name, "id": job.id, "state": job.state, "message": job.message} for job in self.jobs],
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
        verb = {"failed": "failed", "cancelled": "was cancelled"}.get(self.state, "was not submitted in full")
        return f"run {self.id} on {self.backend} {verb}{cause}; the same command again submits only what is missing"


def record_folders(prefix: str = "") -> list[Path]:
    root = jobs_folder()
    names = os.listdir(root) if root.is_dir() else []
    return [root / name for name in sorted(names) if name.startswith(prefix) and (root / name / _INTENT).exists()]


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
        if (fields.pop("format"), version := fields.pop("version")) != (FORMAT, VERSION):
            raise InputError(f"this job record has version {version}, but qnlpc reads {VERSION}", Location(str(path)))
        yield fields
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            "this job record is damaged; check the vendor's list of jobs, then delete its folder", Location(str(path))
        ) from None
