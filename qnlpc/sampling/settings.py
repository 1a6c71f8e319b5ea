"""The options of a run that takes shots."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.printable import changed_fields

DEFAULT_SHOTS = 8192
MOST_SHOTS = 10**18
FEWEST_MITIGATED_SHOTS = 64
# As `engine.EXACT_BACKENDS`, which every command would otherwise import to read its options.
_EXACT = (None, "jit", "numpy")


@dataclass(frozen=True)
class DeviceSettings:
    shots: int | None = None
    """Shots per sentence. Default on a device: 8192. On jit or numpy, draws shots from the exact distribution."""
    precision: float | None = None
    """In place of --shots: take enough for each probability to be known within this much, with 95% confidence."""
    max_shots: int = 10_000_000
    """Refuse a sentence that needs more shots than this on a device."""
    shot_seed: int = 0
    """Seeds the shots of emulators."""
    yes: bool = False
    """Submit paid jobs without asking."""
    max_cost: float | None = None
    """The most to spend in all, which the vendor is told too: HQC on Quantinuum, seconds of QPU time on IBM."""
    dry_run: bool = False
    """Show the circuits, the shots and the cost, and run nothing."""
    fallback: Literal["jit", "numpy"] | None = None
    """Evaluate classically if the device cannot be reached or a circuit does not fit."""
    wait: float | None = None
    """Stop waiting for queued jobs after this many seconds; `qnlpc jobs` fetches them later. Default: no limit."""
    request_timeout: float = 60.0
    """Seconds before one request to a vendor's service is given up."""
    resubmit: bool = False
    """Pay for new jobs even if the same circuits were submitted before."""
    packing: bool = True
    """Run sentences side by side in one program where that is cheaper. With --packing=false, each runs alone."""
    repeat_until_success: bool = False
    """Keep every shot: a failed post-selection prepares only its own subtree again. For Helios and selene."""
    mitigate: Literal["readout", "zne", "both"] | None = None
    """Correct misread bits, extrapolate to zero noise, or both. The circuits that this adds share the shots."""
    noise_factor: int = 5
    """For zero-noise extrapolation, how many gates stand for each one in the noisier circuit: an odd number."""
    stop_early: bool = False
    """Take the shots in up to four rounds, and stop for each text once its label is settled."""
    stop_risk: float = 0.05
    """The most chance that stopping early gives a text another label than all of its shots would."""

    def __post_init__(self) -> None:
        if self.shots is not None and self.precision is not None:
            raise UsageError("give only one of --shots and --precision")
        ranges = {
            "shots": (1, MOST_SHOTS),
            "max_shots": (1, MOST_SHOTS),
            "precision": (1e-8, 0.5),
            "shot_seed": (0, math.inf),
            "max_cost": (0, math.inf),
            "wait": (0, math.inf),
            "request_timeout": (0.01, 86_400),
            "noise_factor": (3, 25),
            "stop_risk": (1e-9, 0.5),
        }
        for name, (least, most) in ranges.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                allowed = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
                raise UsageError(f"--{name.replace('_', '-')} must be {allowed}, not {value}")
        if self.noise_factor % 2 != 1:
            raise UsageError(f"--noise-factor must be odd, not {self.noise_factor}")
        if self.mitigate not in (None, "readout", "zne", "both"):
            raise UsageError(f"--mitigate is readout, zne or both, not {self.mitigate!r}")
        if self.mitigate and (
            self.precision or min(self.shots or DEFAULT_SHOTS, self.max_shots) < FEWEST_MITIGATED_SHOTS
        ):
            raise UsageError(f"--mitigate needs at least {FEWEST_MITIGATED_SHOTS} shots, and takes no --precision")
        if self.mitigate and self.repeat_until_success:
            raise UsageError("a program that repeats until success cannot be mitigated")

    def __repr__(self) -> str:
        return changed_fields(self)

    def samples(self, backend: object) -> bool:
        """Whether this backend takes shots with these settings, rather than giving exact results."""
        if backend not in _EXACT or self.shots is not None or self.precision is not None:
            return True
        if self.repeat_until_success:
            raise UsageError("repeating until success needs a backend that has loops: Helios-1, or selene")
        if self.mitigate:
            raise UsageError("--mitigate needs a device or an emulator as --backend")
        if self.stop_early:
            raise UsageError("--stop-early needs a device as --backend, or --shots")
        if self.dry_run:
            raise UsageError("--dry-run needs a device as --backend, or --shots")
        return False
