import gc
import json
import os
import socket
import sys

import numpy as np
import pytest
from devices.mock_services import CRN, SECRET, Services
from oracles import circuit_weights

from qnlpc import Compiler

SEED = 107
TRANSITIVE = {"types": [["n"], ["n.r", "s", "n.l"], ["n"]], "cups": [[0, 1], [3, 4]]}
SENTENCES = [
    {"words": ["owls", "hunt", "mice"], **TRANSITIVE},
    {"words": ["foxes", "sleep"], "types": [["n"], ["n.r", "s"]], "cups": [[0, 1]]},
    {"words": ["herons", "catch", "fish"], **TRANSITIVE},
]


@pytest.fixture(scope="session")
def _services():
    services = Services()
    yield services
    services.shutdown()


@pytest.fixture(autouse=True)
def services(_services, tmp_path, monkeypatch):
    """An empty home, every vendor's address set to the mock's, and no socket but loopback."""
    _services.reset()
    for name in list(os.environ):
        if name.upper().startswith(("NEXUS_", "QISKIT_IBM_", "IBM_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    nexus = {"domain": "127.0.0.1", "port": _services.server_port, "protocol": "http", "websockets_protocol": "ws"}
    environment = {
        "HOME": tmp_path / "home",
        "QNLPC_JOBS_DIR": tmp_path / "jobs",
        "QISKIT_IBM_URL": f"{_services.url}/experimental",
        "QISKIT_IBM_INSTANCE": CRN,
        "USAGE_DATA_OPT_OUT": True,
        **dict.fromkeys(["IAM_URL", "GLOBAL_SEARCH_URL", "GLOBAL_CATALOG_URL"], _services.url),
        **{f"NEXUS_{name.upper()}": value for name, value in nexus.items()},
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    # Both clients read some of this as they are imported, which another test may have done.
    if "qnexus" in sys.modules:
        for name, value in nexus.items():
            monkeypatch.setattr(sys.modules["qnexus.config"].CONFIG, name, value)
        monkeypatch.setattr("qnexus.client._nexus_client", None)
    if "qiskit_ibm_runtime" in sys.modules:
        accounts = sys.modules["qiskit_ibm_runtime.accounts.management"]
        monkeypatch.setattr(accounts, "_DEFAULT_ACCOUNT_CONFIG_JSON_FILE", str(tmp_path / "home" / "ibm.json"))

    strays = []

    def guard(real, host_of):
        def guarded(*arguments, **options):
            if (host := host_of(*arguments)) not in ("127.0.0.1", "localhost"):
                strays.append(host)
                raise OSError(f"tests may reach only loopback, not {host}")
            return real(*arguments, **options)

        return guarded

    monkeypatch.setattr(socket, "getaddrinfo", guard(socket.getaddrinfo, lambda host, *_: host))
    for method in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, method, guard(getattr(socket.socket, method), lambda _, to: to[0]))
    yield _services
    assert not strays


@pytest.fixture(autouse=True)
def rare_collections():
    """As in the command. Scanning the vendors' libraries again and again would take much of these tests' time."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000, 20, 100)
    yield
    gc.set_threshold(*usual)


class Clock:
    """Time passes only by sleeping, and at once."""

    def __init__(self):
        self.pauses, self.on_sleep = [], lambda: None

    def time(self):
        return sum(self.pauses)

    def sleep(self, seconds):
        self.pauses.append(seconds)
        self.on_sleep()


@pytest.fixture(autouse=True)
def clock(monkeypatch, services):
    monkeypatch.setattr("qnlpc.sampling.jobs.clock", clock := Clock())
    services.now = clock.time
    return clock


@pytest.fixture
def logged_in(tmp_path, monkeypatch):
    store = tmp_path / "home" / ".qnx" / "auth"
    store.mkdir(parents=True)
    (store / "token.json").write_text(json.dumps({"data": {"delete_version_after": None, "refresh_token": SECRET}}))
    monkeypatch.setenv("QISKIT_IBM_TOKEN", SECRET)


class Corpus:
    """Sentences with two output qubits, whose outcomes 01 and 10 are far from equally likely."""

    def __init__(self, folder):
        self.path = folder / "corpus.jsonl"
        self.path.write_text("".join(json.dumps(sentence) + "\n" for sentence in SENTENCES))
        self.arguments = [self.path, "--qubits", "n=1,s=2", "--seed", SEED]
        plain = self.compiler(level=0)
        self.weights = [circuit_weights(plain.circuit(sentence)) for sentence in plain.read(self.path)]
        self.expected = [weights / weights.sum() for weights in self.weights]
        assert all(abs(expected[1] - expected[2]) > 0.25 for expected in self.expected)

    def compiler(self, **options):
        return Compiler(qubits="n=1,s=2", seed=SEED, **options)

    def check(self, rows, bias=0.0):
        """Each count is within four standard deviations, and a noisy device's `bias`, of the oracle."""
        assert [row["line"] for row in rows] == [1, 2, 3]
        for row, expected, weights in zip(rows, self.expected, self.weights):
            assert row["kept"] == sum(row["counts"]) > 50
            assert np.allclose(row["probabilities"], expected, rtol=0, atol=bias + 2 / row["kept"] ** 0.5)
            assert row["weight"] == pytest.approx(weights.sum(), rel=3 * bias + 4 / row["kept"] ** 0.5)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return Corpus(tmp_path_factory.mktemp("devices"))
