"""Starts each server on loopback, with one worker and a new log. It needs Linux."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.serving.bodies import Array
from benchmarks.serving.model import NAME

ONCOSERVE = str(Path(sys.executable).with_name("oncoserve"))
ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Server:
    name: str  # oncoserve, MLServer, or the parser behind FastAPI.
    process: psutil.Process
    port: int
    headers: dict[str, str]

    def path(self, array: Array) -> str:
        if self.name == "oncoserve":
            return f"/v1/profiles?model={NAME}"
        if self.name == "MLServer":
            return "/v2/models/peer/infer"
        if self.name == "pydantic":
            return "/pydantic"
        return f"/{self.name}?comma={array.form == 'quoted'}&suffixed={array.suffixed}"

    def wrapped(self, content: bytes, array: Array) -> tuple[bytes, dict[str, str]]:
        if self.name != "MLServer":
            return content, {**self.headers, "Content-Type": array.content_type}
        if array.form == "JSON":
            betas = list(json.loads(content)["betas"].values())
            given = {"name": "betas", "datatype": "FP32", "shape": [1, len(betas)], "data": betas}
        else:
            name = "suffixed" if array.suffixed else "table"
            given = {"name": name, "datatype": "BYTES", "shape": [1], "data": [content.decode()]}
        return json.dumps({"inputs": [given]}).encode(), {"Content-Type": "application/json"}

    def unwrapped(self, content: bytes) -> Any:
        answer = json.loads(content)
        return json.loads(answer["outputs"][0]["data"][0]) if self.name == "MLServer" else answer

    def cpu_seconds(self) -> float:
        return float(sum(self.process.cpu_times()[:4]))

    def own_cpu_seconds(self) -> float:
        """Without child processes, and to the nanosecond: the clock of `clock_getcpuclockid`."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def running(name: str, mlserver: Path | None = None) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("wb") as output:
        port, headers, ready = _free_port(), {}, "/docs"
        env = os.environ | {"PYTHONPATH": str(ROOT), "PEER_LOG": f"{folder}/log.sqlite"}
        if name == "oncoserve":
            env = {k: v for k, v in env.items() if not k.startswith("ONCOSERVE_")}
            env |= {"ONCOSERVE_HOME": folder, "ONCOSERVE_RATE_LIMIT": "0"}
            key = subprocess.check_output(
                [ONCOSERVE, "keys", "create", "bench"], env=env, text=True
            )
            headers, ready = {"Authorization": f"Bearer {key.strip()}"}, "/health/ready"
            command = [ONCOSERVE, "serve", "--port", str(port)]
        elif name == "MLServer":
            _configure_mlserver(Path(folder), port)
            command, ready = [str(mlserver), "start", folder], "/v2/models/peer/ready"
        else:
            command = [sys.executable, "-m", "uvicorn", "benchmarks.serving.peer_fastapi:app"]
            command += ["--port", str(port), "--no-access-log"]
        with subprocess.Popen(command, env=env, cwd=folder, stdout=output, stderr=output) as child:
            try:
                while not _answers(port, ready):
                    if child.poll() is not None:
                        raise RuntimeError(Path(output.name).read_text())
                    time.sleep(0.1)
                yield Server(name, psutil.Process(child.pid), port, headers)
            finally:
                child.kill()


def _configure_mlserver(folder: Path, port: int) -> None:
    # Its fastest settings on few cores: no worker processes, metrics or access log.
    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": _free_port(), "debug": False}
    settings |= {"parallel_workers": 0, "metrics_endpoint": None, "gzip_enabled": False}
    model = {"name": "peer", "implementation": "benchmarks.serving.peer_mlserver.Runtime"}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _answers(port: int, path: str) -> bool:
    connection = HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
