"""Groups of options that several commands share."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from cyclopts import Parameter

from qnlpc.angles import SeededAngles
from qnlpc.cli.console import ConsoleReporter, say
from qnlpc.compiler import Compiler
from qnlpc.corpus import Layout
from qnlpc.ir.errors import UsageError, suggest
from qnlpc.ir.printer import to_text
from qnlpc.ir.unit import IR
from qnlpc.options import Options
from qnlpc.passes.base import Pass
from qnlpc.passes.levels import DEFAULT_LEVEL
from qnlpc.passes.manager import PassManager


@dataclass(frozen=True)
class AngleSource:
    model: str | None = None
    """A trained model file, which also carries all of its model options."""
    params: str | None = None
    """A JSON file with the angles of each word."""
    seed: int | None = None
    """Draw untrained angles from this seed. Default: 0."""


@dataclass(frozen=True)
class Optimisation:
    level: Annotated[int, Parameter(name=["-O", "--level"])] = DEFAULT_LEVEL
    """How hard to optimise. No level changes the model."""
    passes: str | None = None
    """A pipeline to run in place of the level's."""
    reuse: Annotated[bool, Parameter(negative="--no-reuse")] = True
    """From -O2, measure and reset qubits in mid-circuit so that fewer are needed."""


@dataclass(frozen=True)
class Inspection:
    print_after: str | None = None
    """Print the IR on standard error after these passes, separated by commas, or after `all`."""
    time_passes: bool = False
    """Print the time spent in each pass."""
    verify_each: bool = False
    """Run the verifier after each pass."""

    def manager(self) -> PassManager:
        wanted = self._wanted()

        def show(pass_: Pass, ir: IR) -> None:
            if wanted & {"all", pass_.name}:
                say(f"// after {pass_.name}\n{to_text(ir)}")

        return PassManager(show if wanted else None, self.verify_each)

    def check(self, passes: list[Pass]) -> None:
        names = [pass_.name for pass_ in passes]
        if absent := self._wanted() - {"all", *names}:
            name = min(absent)
            raise UsageError(f"--print-after: {name!r} is not in the pipeline {','.join(names)}{suggest(name, names)}")

    def report(self, manager: PassManager) -> None:
        if self.time_passes:
            for name, seconds in [*manager.seconds.items(), ("total", sum(manager.seconds.values()))]:
                say(f"{1000 * seconds:10.2f} ms  {name}")

    def _wanted(self) -> set[str]:
        return set(filter(None, map(str.strip, (self.print_after or "").split(","))))


ModelOptions: TypeAlias = Annotated[Options | None, Parameter(name="*", group="Model")]
LayoutOptions: TypeAlias = Annotated[Layout | None, Parameter(name="*", group="Input", negative=None)]
AngleOptions: TypeAlias = Annotated[AngleSource | None, Parameter(name="*", group="Angles")]
OptimisationOptions: TypeAlias = Annotated[Optimisation | None, Parameter(name="*", group="Passes")]
InspectionOptions: TypeAlias = Annotated[Inspection | None, Parameter(name="*", group="Passes")]


@dataclass(frozen=True)
class Compilation:
    """The groups that say how to read sentences and compile them, with or without a model."""

    layout: LayoutOptions = None
    options: ModelOptions = None
    angles: AngleOptions = None
    optimisation: OptimisationOptions = None

    def compiler(self, **extra: Any) -> tuple[Compiler, ConsoleReporter]:
        return make_compiler(self.options, self.angles, self.optimisation, **extra)


CompilationOptions: TypeAlias = Annotated[Compilation, Parameter(name="*")]


def make_compiler(
    options: Options | None, *groups: AngleSource | Optimisation | None, **extra: Any
) -> tuple[Compiler, ConsoleReporter]:
    reporter = ConsoleReporter()
    settings = {name: value for group in groups if group for name, value in vars(group).items()}
    return Compiler(options, reporter=reporter, **settings, **extra), reporter


def require_files(files: tuple[str, ...]) -> None:
    if not files:
        raise UsageError("name at least one input file, or - for standard input")


def untrained_note(compiler: Compiler) -> str:
    seeded = compiler.angles
    return f" with untrained angles (seed {seeded.seed})" if isinstance(seeded, SeededAngles) else ""
