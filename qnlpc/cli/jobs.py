"""`qnlpc jobs`."""

from collections.abc import Iterable, Iterator
from json import dumps

from cyclopts import App

from qnlpc.backends.devices import RemoteDevice, open_device
from qnlpc.backends.devices.faults import DeviceError
from qnlpc.cli.console import ConsoleReporter, complain, counted, say
from qnlpc.cli.results import print_samples
from qnlpc.ir.errors import QnlpcError, UsageError
from qnlpc.sampling.jobs import Tracker
from qnlpc.sampling.records import Record, record_folders
from qnlpc.sampling.settings import DeviceSettings

command = App(name="jobs", help="List, poll, fetch and cancel hardware jobs. An id may be cut to its first letters.")


@command.default
@command.command(name="list")
def list_(*, json: bool = False) -> int:
    """List the runs on record, as they stood when last polled. No service is contacted.

    Parameters
    ----------
    json
        Print one JSON object per run.
    """
    reporter = ConsoleReporter()
    _show(_readable_records(reporter), json)
    return 1 if reporter.counts["failed"] else 0


@command.command
def poll(*ids: str, json: bool = False, request_timeout: float = DeviceSettings.request_timeout) -> int:
    """Ask the services about unfinished runs, and store any results and bills that are ready.

    Parameters
    ----------
    ids
        The runs to ask about. Default: all that are unfinished, or not yet billed.
    json
        Print one JSON object per run.
    request_timeout
        Seconds before one request is given up.
    """
    settings, reporter = DeviceSettings(request_timeout=request_timeout), ConsoleReporter()
    records = list(map(Record.named, ids)) or [r for r in _readable_records(reporter) if r.is_open or r.awaits_bill]
    for record in records:
        try:
            if record.state != "done" or record.awaits_bill:
                with record.locked():
                    tracker = _tracker(record, settings)
                    tracker.read_bills()
                    tracker.refresh()
        except QnlpcError as error:
            reporter.fail(DeviceError(f"run {record.id}: {error.message}"))
    _show(records, json)
    return 1 if reporter.counts["failed"] else 0


@command.command
def fetch(
    id: str,
    /,
    *,
    json: bool = False,
    wait: float | None = None,
    request_timeout: float = DeviceSettings.request_timeout,
) -> int:
    """Wait for a run, and print its results as `qnlpc run` does. A sentence that lacks some shots shows the rest.

    Parameters
    ----------
    id
        The run.
    json
        Print one JSON object per sentence.
    wait
        Stop waiting after this many seconds. Default: no limit.
    request_timeout
        Seconds before one request is given up.
    """
    settings, reporter = DeviceSettings(wait=wait, request_timeout=request_timeout), ConsoleReporter()
    record = Record.named(id)
    if record.is_open:
        _tracker(record, settings).wait(wait)
    count, samples = 0, record.samples()
    for entry, sample in zip(record.entries, samples):
        if sample and sample.empty:
            reporter.fail(entry.decoder.none_survived(sample), entry.subject.place)
        elif sample:
            count += 1
            print_samples([sample], json)
    if short := sum(map(bool, record.missing_shots(counting_open=False))):
        reporter.counts["failed"] += short
        complain(DeviceError(record.trouble()))
    return reporter.finish(f"fetched {counted(count, 'sentence')} from {record.backend}")


@command.command
def cancel(id: str, /, *, request_timeout: float = DeviceSettings.request_timeout) -> None:
    """Cancel a run's unfinished jobs. Results that are already paid for are kept.

    Parameters
    ----------
    id
        The run.
    request_timeout
        Seconds before one request is given up.
    """
    settings, record = DeviceSettings(request_timeout=request_timeout), Record.named(id)
    if record.is_open:
        _tracker(record, settings).cancel()
    _show([record], json=False)


def _tracker(record: Record, settings: DeviceSettings) -> Tracker:
    try:
        device = open_device(record.backend)
    except UsageError:
        device = None
    if not isinstance(device, RemoteDevice):
        raise DeviceError(f"{record.backend} was passed in from Python; run that script again to take its jobs up")
    device.timeout = settings.request_timeout
    return Tracker(record, device, say)


def _readable_records(reporter: ConsoleReporter) -> Iterator[Record]:
    for folder in record_folders():
        try:
            yield Record(folder)
        except QnlpcError as error:
            reporter.fail(error)


def _show(records: Iterable[Record], json: bool) -> None:
    rows = sorted((record.summary() for record in records), key=lambda row: row["created"])
    for row in rows:
        line = "{id}  {created}  {backend}  {state}  {sentences:,} sentence(s)  {shots:,} shots  "
        line += "estimated {cost:,.1f} {unit}" if row["billed"] is None else "billed {billed:,.1f} {unit}"
        print(dumps(row) if json else line.format(**row))
    if not rows:
        say("no runs to show")
