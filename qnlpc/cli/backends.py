"""`qnlpc backends`."""

from importlib.util import find_spec
from json import dumps

from qnlpc.backends.devices import DEVICES, RemoteDevice
from qnlpc.backends.engine import default_backend


def command(*, json: bool = False) -> None:
    """List the backends, and what each still needs. No service is contacted.

    Parameters
    ----------
    json
        Print one JSON object per backend.
    """
    no_llvm = "" if default_backend() == "jit" else "llvmlite cannot be loaded"
    rows = [
        ("jit", no_llvm, False, "exact results from native code; the default"),
        ("numpy", "", False, "exact results from NumPy"),
        *map(_describe, DEVICES.names()),
    ]
    name_width, status_width = max(len(row[0]) for row in rows), max(len(row[1] or "ready") for row in rows)
    for name, lacking, paid, summary in rows:
        if json:
            print(dumps({"name": name, "usable": not lacking, "needs": lacking, "paid": paid, "summary": summary}))
        else:
            print(f"{name:{name_width}}  {lacking or 'ready':{status_width}}  {'paid' if paid else 'free'}  {summary}")


def _describe(name: str) -> tuple[str, str, bool, str]:
    try:
        factory = DEVICES.load(name)
        remote = isinstance(factory, type) and issubclass(factory, RemoteDevice)
        paid = remote and not factory.only_checks
        if missing := [module for module in getattr(factory, "needs", ()) if not _installed(module)]:
            lacking = f"pip install '.[{factory.extra}]'" if factory.extra else f"install {', '.join(missing)}"
        else:
            lacking = "no login" if remote and not factory.has_login() else ""
    except Exception as error:  # One broken plug-in must not hide the rest.
        return name, f"cannot be loaded ({type(error).__name__})", False, ""
    return name, lacking, paid, getattr(factory, "summary", "")


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False
