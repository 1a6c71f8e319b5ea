"""The `qnlpc` command. Each subcommand is a module, imported only when it runs."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TextIO

from cyclopts import App, ArgumentCollection, CycloptsError, Parameter

from qnlpc import __version__
from qnlpc.ir.support.wording import as_the_command

COMMANDS = {
    "compile": "Compile sentences to QASM or another format.",
    "opt": "Run passes over textual IR.",
    "run": "Evaluate sentences.",
    "train": "Train a model on labelled sentences.",
    "predict": "Label sentences with a trained model.",
    "inspect": "Show what a model is, and what it has learnt.",
    "similar": "Measure the overlap of two words, sentences or texts.",
    "rank": "Score candidate answers or documents for each query.",
    "born": "Fit a Born machine to pairs of words, and sample it.",
    "senses": "Resolve ambiguous nouns by the verbs that take them.",
    "draw": "Draw derivations, diagrams and circuits.",
    "sweep": "Train over several seeds and settings.",
    "backends": "List the backends that are installed and usable.",
    "jobs": "List, poll, fetch and cancel hardware jobs.",
}

app = App(
    name="qnlpc",
    help="Compile natural language to quantum circuits, and run or train them.",
    help_epilogue="Every command also takes `--config FILE`, a TOML file of options.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for _name, _summary in COMMANDS.items():
    app.command(f"qnlpc.cli.{_name}:command", name=_name, help=_summary)


@as_the_command()
def execute(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status: 0, 1 for bad input, 2 for bad usage, or 128 plus a signal."""
    from qnlpc.cli.console import complain, encoding_warnings_as_notes, say
    from qnlpc.ir.errors import QnlpcError, Stop, UsageError

    try:
        with encoding_warnings_as_notes():
            status = app(_configure(arguments), exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:
        return 2
    except Stop as stop:
        say(stop.message)
        return stop.status
    except QnlpcError as error:
        complain(error)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    except BrokenPipeError:
        return 141
    except OSError as error:
        complain(QnlpcError(f"{error.filename or 'cannot write'}: {error.strerror or error}"))
        return 1
    except MemoryError:
        complain(QnlpcError("out of memory; lower --qubits, or split the input"))
        return 1
    return status or 0


def _configure(arguments: Sequence[str]) -> list[str]:
    """Take `--config FILE` out of the arguments, and hand the file to the app."""
    from qnlpc.ir.errors import UsageError

    rest, paths, remaining = [], [], iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=")
        if name == "--config":
            paths.append(value if equals else next(remaining, ""))
        else:
            rest += [argument, *remaining] if argument == "--" else [argument]
    if len(paths) > 1 or "" in paths:
        raise UsageError("--config takes one TOML file")
    app.config = checks = (_refuse_fractions, partial(_guard_files, paths))
    if paths:
        from qnlpc.cli.config import Config

        app.config = (Config(paths[0], app, COMMANDS), *checks)
    return rest


def _guard_files(config: list[str], app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    from qnlpc.cli.outputs import guard

    given = {"config": config}
    for argument in arguments:
        name = argument.keys[-1] if argument.keys else argument.field_info.name
        given[name] = [*given.get(name, ()), *(token.value for token in argument.tokens)]
    guard(commands, given)


def _refuse_fractions(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    """cyclopts would round `--layers 1.5` without a word."""
    from qnlpc.ir.errors import UsageError

    for argument in arguments:
        for token in argument.tokens if argument.hint in (int, int | None) else ():
            with suppress(ValueError):
                if not float(token.value).is_integer():
                    raise UsageError(f"{argument.name} takes a whole number, not {token.value}")


def _flush_or_abandon(stream: TextIO) -> None:
    """Python would otherwise fail again, with a traceback, as it flushes at exit."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main() -> None:
    # The IR is millions of small tuples with no cycles, which the collector would scan over and over.
    gc.set_threshold(500_000, 20, 100)
    # Being told to stop unwinds like Ctrl-C, so that half-written files and workers are cleared away.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(execute(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        _flush_or_abandon(sys.stdout)
        _flush_or_abandon(sys.stderr)
        # Python's last collections would walk all that Qiskit or pytket loaded, and keep a Ctrl-C waiting.
        gc.freeze()
