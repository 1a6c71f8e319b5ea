"""Stand-ins for Nexus and IBM's cloud on loopback, written from what their client libraries send and read.

Limits, caps and bills follow the vendors' guides. Jobs are really simulated, by code that shares nothing with qnlpc.
"""

import base64
import json
import math
import re
import threading
import time
import uuid
from collections import Counter
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, count, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qs, urlsplit

import networkx
import numpy as np

SECRET = "s3cret-credential-0123456789"
CRN = "crn:v1:bluemix:public:quantum-computing:us-east:a/1:2::"
STAMP = "2026-01-01T00:00:00+00:00"
SUBMIT = "POST /(api/jobs/v1beta3|experimental/jobs)$"
IBM_DEVICES = {"ibm_mock": "bogota", "ibm_heron": "kingston", "ibm_nighthawk": "miami"}
SHOTS_PER_CHUNK = 150


def distribution(steps, bits):
    """Each string of bits with its chance. A step is (matrix, qubits), ("measure", [qubit], bit) or ("reset", ...)."""
    axis = {qubit: index for index, qubit in enumerate({qubit: 0 for step in steps for qubit in step[1]})}
    start = np.zeros([2] * len(axis), complex)
    start.flat[0] = 1
    branches = [("0" * bits, start)]
    for action, qubits, *bit in steps:
        axes, grown = [axis[qubit] for qubit in qubits], []
        for seen, state in branches:
            if isinstance(action, str):
                ends = [(0, 0), (1, 1)] if action == "measure" else [(0, 0), (0, 1)]
                choices = [(value, np.outer(np.eye(2)[left], np.eye(2)[value])) for left, value in ends]
            else:
                choices = [(None, action)]
            for value, matrix in choices:
                moved = np.moveaxis(state, axes, range(len(axes)))
                after = np.moveaxis(
                    (matrix @ moved.reshape(len(matrix), -1)).reshape(moved.shape), range(len(axes)), axes
                )
                if np.vdot(after, after).real > 1e-20:
                    grown.append((f"{seen[: bit[0]]}{value}{seen[bit[0] + 1 :]}" if bit else seen, after))
        branches = grown
    chances = Counter()
    for seen, state in branches:
        chances[seen] += np.vdot(state, state).real
    return chances


def tket_steps(circuit):
    number = {bit: index for index, bit in enumerate(circuit.bits)}
    return [
        (step.op.type.name.lower(), step.qubits, *map(number.get, step.bits))
        if step.op.type.name in ("Measure", "Reset")
        else (step.op.get_unitary(), step.qubits)
        for step in circuit
    ]


def tket_distribution(circuit):
    return distribution(tket_steps(circuit), circuit.n_bits)


def qiskit_steps(circuit):
    return [
        (step.name.removesuffix("_2"), step.qubits, *map(circuit.clbits.index, step.clbits))
        if step.name in ("measure", "measure_2", "reset")
        else (step.matrix, step.qubits[::-1])
        for step in circuit.data
    ]


def draw(steps, bits, shots, seed):
    """A row of bits for each shot. Groups of qubits that never meet are simulated apart."""
    rows, random = np.zeros((shots, bits), bool), np.random.default_rng([shots, seed])
    for group in networkx.connected_components(networkx.Graph((step[1][0], step[1][-1]) for step in steps)):
        chances = distribution([step for step in steps if step[1][0] in group], bits)
        weights = np.array(list(chances.values()))
        outcomes = np.array([[bit == "1" for bit in seen] for seen in chances])
        rows |= outcomes[random.choice(len(outcomes), shots, p=weights / weights.sum())]
    return rows


def run_qir(bitcode, qubits, shots):
    """On the vendor's emulator: each shot's raw records, and its price by the gates that it really ran."""
    import selene_sim
    from selene_helios_qis_plugin import HeliosInterface
    from selene_sim.event_hooks import MetricStore

    interface = type("Lean", (HeliosInterface,), {"link_flags": ["-fno-compiler-rt", "-fno-ubsan-rt"]})()
    with TemporaryDirectory() as folder:
        built, metrics = selene_sim.build(bitcode, build_dir=Path(folder), interface=interface), MetricStore()
        rows = list(map(list, built.run_shots(selene_sim.Quest(), qubits, shots, event_hook=metrics, random_seed=1)))
    weights = {"rxy_count": 1, "rzz_count": 10, "measure_request_count": 5, "reset_count": 5}
    prices = [sum(shot["user_program"][name] * each for name, each in weights.items()) / 5000 for shot in metrics.shots]
    return [[(f"USER:INT:{tag}", value) for tag, value in row] for row in rows], prices


@cache
def fake_backend(name):
    from qiskit_ibm_runtime import fake_provider

    return next(fake for fake in vars(fake_provider).values() if getattr(fake, "backend_name", "") == name)()


def ibm_seconds(program, backend):
    """The formula of IBM's guide "Workload usage"."""
    reset = backend.target["reset"][0,].duration if "reset" in backend.target else 0
    lengths = [item.circuit.estimate_duration(backend.target) for item in program.items for _ in np.ndindex(item.shape)]
    return 2 + program.shots * sum(length + reset + backend.default_rep_delay for length in lengths)


class Services(ThreadingHTTPServer):
    """`jobs` holds all that was ever submitted, and so would be charged for: `surcharge` times the formula."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.jobs, self.circuits, self.projects, self.requests, self.faults = {}, {}, [], [], []
        self.new_state, self.login_valid, self.access = "done", True, f"{SECRET}-access"
        self.surcharge, self.bills_pending, self.ibm_seconds_left = 1.0, False, math.inf
        self.now, self.ibm_submissions, self._outcomes = lambda: 0.0, [], {}

    def fault(self, pattern, answer, *, acted=False, times=1, skip=0):
        """Answer matching requests with a status, "drop", "hang" or a function's doing, having `acted` or not."""
        self.faults.append((pattern, chain(repeat((None, True), skip), repeat((answer, acted), times))))

    def due(self, line):
        answers = [next(script, (None, True)) for pattern, script in self.faults if re.search(pattern, line)]
        return next((answer for answer in answers if answer[0] is not None), (None, True))

    def set_all(self, state):
        for job in self.jobs.values():
            job["state"] = state

    def route(self, line, query, body, headers):
        if line.split()[1].startswith(("/api/", "/auth/")):
            return self._nexus(line, query, body, headers)
        return self._ibm(line, query, body)

    def _new_job(self, name, **fields):
        job = {"id": str(uuid.uuid4()), "name": name, "state": self.new_state, **fields}
        self.jobs[job["id"]] = job
        return job

    def _nexus(self, line, query, body, headers):
        cookies = headers.get("Cookie", "")
        if line == "POST /auth/tokens/refresh":
            if not self.login_valid or f"myqos_oat={SECRET}" not in cookies:
                return 401, {"message": f"bad token in {cookies}"}
            return 200, {}, {"Set-Cookie": f"myqos_id={self.access}; Path=/"}
        if not self.login_valid or f"myqos_id={self.access}" not in cookies:
            return 401, {"message": "expired"}
        later_page = query.get("page[number]", ["0"]) != ["0"]
        match line.replace("/api/", "").replace(" ", "/").split("/"):
            case ["GET", "projects", _, "meta", "count"]:
                return 200, {"count": len(self.projects)}
            case ["GET", "projects", _]:
                return 200, {"data": [] if later_page else self.projects}
            case ["POST", "projects", _]:
                self.projects.append(_resource(uuid.uuid4(), "project", contents_modified=STAMP, archived=False))
                return 201, {"data": self.projects[-1]}
            case ["POST", "circuits" | "qir", _]:
                self.circuits[key := str(uuid.uuid4())] = body["data"]["attributes"]
                return 201, {"data": _resource(key, "circuit")}
            case ["GET", "circuits" | "qir", _, key]:
                return 200, {"data": _resource(key, "circuit") | self._in_project(), "included": self.projects}
            case ["POST", "jobs", _]:
                attributes = body["data"]["attributes"]
                items = attributes["definition"]["items"]
                if refusal := self._nexus_refusal(attributes["definition"]["backend_config"], items):
                    return 400, {"message": refusal}
                job = self._new_job(attributes["name"], definition=attributes["definition"], items=items)
                job["shots"] = [item["n_shots"] for item in items]
                return 202, {"data": self._nexus_job(job)}
            case ["GET", "jobs", _]:
                named = [job for job in self.jobs.values() if [job["name"]] == query["filter[name_exact]"]]
                return 200, {"data": [] if later_page else list(map(self._nexus_job, named)), "included": self.projects}
            case ["GET", "jobs", _, key]:
                return 200, {"data": self._nexus_job(self.jobs[key]), "included": self.projects}
            case ["GET", "jobs", _, key, "attributes", "status"]:
                return 200, self._nexus_job(self.jobs[key])["attributes"]["status"]
            case ["POST", "jobs", _, key, "rpc", "cancel"]:
                self.jobs[key]["state"] = "cancelled"
                return 202, {}
            case ["GET", "results", _, key]:
                return 200, self._nexus_result(key)
            case ["GET", "qsys_results", _, "partial", key] if query["version"] == ["4"]:
                start = SHOTS_PER_CHUNK * int(query["chunk_number"][0])
                item, (rows, _) = self._item(key), self._taken(self._item(key))
                if start < len(rows) or not start:
                    return 200, _nexus_result(item, "qir", {"results": rows[start : start + SHOTS_PER_CHUNK]})
        return 404, {"message": line}

    def _in_project(self, **more):
        return {"relationships": {"project": {"data": {"id": self.projects[0]["id"]}}, **more}}

    def _nexus_refusal(self, config, items):
        machine = config.get("device_name") or config["system_name"]
        if len(items) > 300 or any(item["n_shots"] > 10_000 for item in items):
            return "too many programs or shots"
        if any(("contents" in self.circuits[item["program_id"]]) != machine.startswith("Helios") for item in items):
            return "Helios takes QIR, and H2 pytket"
        if machine.startswith("Helios"):
            if config["type"] != "HeliosConfig" or not all("max_cost" in item or "SC" in machine for item in items):
                return "Helios needs a HeliosConfig and a max_cost"
            return "E" in machine and not all("n_qubits" in item for item in items) and "n_qubits is needed"
        most = {"H2-1E": 32, "H2-2E": 32, "H2-Emulator": 20}.get(machine, 56)
        return any(len(self.circuits[item["program_id"]]["qubits"]) > most for item in items) and "too many qubits"

    def _taken(self, item):
        """An item's shots and their price. It stops before the shot that would pass its cap, or where a test says."""
        if id(item) not in self._outcomes:
            rows, prices = self._run(self.circuits[item["program_id"]], item["n_shots"])
            totals = self.surcharge * (5 + np.cumsum([0, *prices]))
            taken = min(item.get("stopped_at", math.inf), sum(totals[1:] <= item.get("max_cost", math.inf) + 1e-9))
            self._outcomes[id(item)] = rows[:taken], float(totals[taken])
        return self._outcomes[id(item)]

    def _run(self, program, shots):
        from pytket import Circuit
        from qir_qis import get_entry_attributes

        if "contents" in program:
            bitcode = base64.b64decode(program["contents"])
            return run_qir(bitcode, int(get_entry_attributes(bitcode)["required_num_qubits"]), shots)
        circuit = Circuit.from_dict(program)
        prices = {"PhasedX": 1, "Rz": 0, "ZZPhase": 10, "ZZMax": 10, "Measure": 5, "Reset": 5}
        price = (5 * circuit.n_qubits + sum(prices[step.op.type.name] for step in circuit)) / 5000
        return draw(tket_steps(circuit), circuit.n_bits, shots, len(self.jobs)), [price] * shots

    def _nexus_job(self, job):
        states, bill = [], 0.0
        for index, item in enumerate(job["items"]):
            state = "done" if index < job.get("finished", 0) else job["state"]
            if state == "done" or "stopped_at" in item:
                rows, cost = self._taken(item)
                state, bill = "depleted" if state == "done" and len(rows) < item["n_shots"] else state, bill + cost
                item.setdefault("result_id", str(uuid.uuid4()))
                item["result_type"] = "QSYS" if "contents" in self.circuits[item["program_id"]] else "PYTKET"
            item["status"] = _nexus_status(state)
            states.append(state)
        status = _nexus_status("depleted" if "depleted" in states else job["state"])
        job["bill"] = status["cost"] = None if self.bills_pending else bill
        programs = {"data": [{"id": item["program_id"], "type": "circuit"} for item in job["items"]]}
        attributes = {"job_type": "execute", "status": status, "definition": job["definition"]}
        return _resource(job["id"], job["name"], **attributes) | self._in_project(programs=programs)

    def _item(self, result):
        items = (item for job in self.jobs.values() for item in job.get("items", ()))
        return next(item for item in items if item.get("result_id") == result)

    def _nexus_result(self, key):
        from pytket import Bit
        from pytket.backends.backendresult import BackendResult
        from pytket.utils.outcomearray import OutcomeArray

        item = self._item(key)
        bits = list(map(Bit.from_list, self.circuits[item["program_id"]]["bits"]))
        shots = OutcomeArray.from_readouts(self._taken(item)[0].astype(int))
        return _nexus_result(item, "circuit", BackendResult(c_bits=bits, shots=shots).to_dict())

    def _ibm(self, line, query, body):
        if line == "POST /identity/token":
            import jwt

            claims = {"iat": int(time.time()), "exp": int(time.time()) + 3600}
            token = {"access_token": jwt.encode(claims, "k" * 32), "expires_in": 3600}
            return (200, token) if self.login_valid else (400, {"errorMessage": f"no such key: {SECRET}"})
        if not self.login_valid:
            return 401, {"errors": [{"message": f"expired: {SECRET}"}]}
        match line.replace("/experimental", "").replace(" ", "").split("/"):
            case ["POST", "v3", "resources", "search"]:
                plan = {"crn": CRN, "name": "mine", "service_plan_unique_id": "plan", "doc": {"extensions": [1]}}
                return 200, {"items": [plan]}
            case ["GET", "plan"] | ["GET", "instances", "usage"]:
                return 200, {}
            case ["GET", "backends"]:
                return 200, {"devices": [{"name": name} for name in IBM_DEVICES]}
            case ["GET", "backends", _, "status"]:
                return 200, {"state": True, "status": "active"}
            case ["GET", "backends", name, ("configuration" | "properties") as part]:
                from qiskit_ibm_runtime.fake_provider import backends

                like, stem = IBM_DEVICES[name], "conf" if part == "configuration" else "props"
                file = Path(backends.__file__).parent / like / f"{stem}_{like}.json"
                return 200, json.loads(file.read_text()) | {"backend_name": name}
            case ["POST", "jobs"]:
                return self._ibm_submit(body)
            case ["GET", "jobs"]:
                named = [_ibm_job(job) for job in self.jobs.values() if [job["name"]] == query["tags"]]
                return 200, {"jobs": named, "count": len(named)}
            case ["GET", "jobs", key]:
                return 200, _ibm_job(self.jobs[key])
            case ["POST", "jobs", key, "cancel"]:
                self.jobs[key]["state"] = "cancelled"
                return 200, {}
            case ["GET", "jobs", key, "metrics"]:
                usage = {"status": "complete", "qpu_charge_time_seconds": self.jobs[key]["bill"]}
                return 200, {"usage": {"status": "pending"} if self.bills_pending else usage}
            case ["GET", "jobs", key, "results"]:
                return 200, _ibm_result(self.jobs[key]) if self.jobs[key]["state"] == "done" else {}
        return 404, {"message": line}

    def _ibm_submit(self, body):
        if sum(self.now() - then < 60 for then in self.ibm_submissions) >= 5:
            return 429, {"errors": [{"message": "Too many requests"}]}
        self.ibm_submissions.append(self.now())
        program = ibm_program(body["params"])
        if program.shots * sum(math.prod(item.shape) for item in program.items) > 10_000_000:
            return 400, {"errors": [{"message": "too many executions"}]}
        seconds = self.surcharge * ibm_seconds(program, fake_backend(f"fake_{IBM_DEVICES[body['backend']]}"))
        if seconds > self.ibm_seconds_left:
            return 409, {"errors": [{"message": "Usage exceeds instance limit"}]}
        job = self._new_job(body["tags"][0], params=body["params"], program=body["program_id"], backend=body["backend"])
        job |= {"cap": body.get("cost"), "bill": min(seconds, body.get("cost", 10_800))}
        if job["bill"] < seconds:
            job["state"] = "ran too long"
        return 200, {"id": job["id"], "backend": body["backend"]}


def _nexus_result(item, kind, attributes):
    abilities = ("supports_fast_feedforward", "supports_reset", "supports_midcircuit_measurement")
    machine = {"name": "H2", "version": "1", "device": {"nodes": [], "edges": []}, "gate_set": []}
    program = {"program": {"data": {"id": item["program_id"], "type": kind}}}
    return {
        "data": {"attributes": attributes, "relationships": program},
        "included": [{"type": "backend_snapshot", "attributes": machine | dict.fromkeys(abilities, True)}],
    }


def _resource(key, name, **attributes):
    stamps = {"created": STAMP, "modified": STAMP}
    return {"id": str(key), "attributes": {"name": name, "timestamps": stamps, **attributes}}


def _nexus_status(state):
    status = {"done": "COMPLETED", "failed": "ERROR"}.get(state, state.upper())
    return {"status": status, "message": "", "error_detail": "ion lost" if state == "failed" else None}


def _ibm_job(job):
    status = {"done": "Completed"}.get(job["state"], job["state"].title())
    state = {"status": status, "reason": "ion lost" if job["state"] == "failed" else None}
    if job["state"] == "ran too long":
        state = {"status": "Cancelled", "reason": "Ran too long", "reason_code": 1305}
    return {"id": job["id"], "backend": job["backend"], "program": {"id": job["program"]}, "state": state}


def ibm_program(params):
    from qiskit_ibm_runtime.quantum_program.params_converters import QUANTUM_PROGRAM_PARAMS_CONVERTERS

    converter = QUANTUM_PROGRAM_PARAMS_CONVERTERS[params["schema_version"]]
    return converter.decoder(converter.model.model_validate(params))[0]


def _ibm_result(job):
    from ibm_quantum_schemas.common import CompressedTensorModel

    version, asked = job["params"]["schema_version"], job["params"]["quantum_program"]
    program, data, seeds = ibm_program(job["params"]), [], count()
    for item in program.items:
        rows = [item.circuit.assign_parameters(item.circuit_arguments[row]) for row in np.ndindex(item.shape)]
        shots = np.array([draw(qiskit_steps(row), row.num_clbits, program.shots, next(seeds)) for row in rows])
        tensor = CompressedTensorModel.from_numpy(shots.reshape(*item.shape, *shots.shape[1:]))
        data.append({"results": {item.circuit.cregs[0].name: tensor.model_dump(mode="json")}, "metadata": {}})
    echoed = {key: asked[key] for key in ("passthrough_data", "semantic_role")}
    return {"schema_version": version, "data": data, "metadata": {"chunk_timing": []}, **echoed}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        services, address = self.server, urlsplit(self.path)
        line = f"{self.command} {address.path}"
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(raw) if raw.startswith(b"{") else None
        services.requests.append(line)
        answer, acted = services.due(line)
        if acted:
            reply = services.route(line, parse_qs(address.query), body, self.headers)
        if isinstance(answer, int):
            reply = answer, {"message": f"trouble with {SECRET}"}, {"Retry-After": "7"} if answer == 429 else {}
        elif answer == "hang":
            return self.rfile.read(1)
        elif answer is not None:
            return answer == "drop" or answer()
        status, content, *extra = reply
        payload = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(payload), **dict(*extra)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = _serve

    def log_message(self, *_):
        pass
