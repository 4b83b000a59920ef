"""Sends the bodies, and checks every answer's scores once the clock has stopped."""

import asyncio
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import uvloop

from benchmarks.serving.bodies import Array, Body
from benchmarks.serving.servers import ROOT, Server

N_CONNECTIONS = 32


class Timing(NamedTuple):
    cpu_ms: float  # Per request, of the server alone.
    wall_ms: float  # Per request: the median, or under load the whole time over their number.
    megabytes: float  # Peak, of the whole process.
    idle_megabytes: float = 0


def check(answer: Any, body: Body) -> None:
    for prediction, expected in zip(answer["predictions"], body.scores, strict=True):
        if not all(abs(prediction["scores"][name] - p) < 1e-4 for name, p in expected.items()):
            raise AssertionError(f"The scores are {prediction['scores']}, and not {expected}.")


def one_at_a_time(server: Server, array: Array, bodies: Iterator[Body], n: int) -> Timing:
    idle = server.peak_megabytes()
    cpu, walls = [], []
    for _ in range(1 + n):
        body = next(bodies)
        content, headers = server.wrapped(body.content, array)
        connection = HTTPConnection("127.0.0.1", server.port)
        cpu_before, start = server.cpu_seconds(), time.perf_counter()
        connection.request("POST", server.path(array), content, headers)
        answer = connection.getresponse().read()
        walls.append(time.perf_counter() - start)
        connection.close()
        if server.name != "digest":
            check(server.unwrapped(answer), body)
        time.sleep(0.02)  # What a server frees after it has answered counts too.
        cpu.append(server.cpu_seconds() - cpu_before)
    # The first request, which pays for imports, is left out.
    return Timing(1e3 * sum(cpu[1:]) / n, 1e3 * median(walls[1:]), server.peak_megabytes(), idle)


def under_load(server: Server, array: Array, bodies: Sequence[Body]) -> Timing:
    requests = [_request(server, array, body) for body in bodies]
    n_first = len(requests) // 10
    answers = uvloop.run(_send_all(server.port, requests[:n_first]))
    cpu_before, start = server.cpu_seconds(), time.perf_counter()
    answers += uvloop.run(_send_all(server.port, requests[n_first:]))
    wall, cpu = time.perf_counter() - start, server.cpu_seconds() - cpu_before
    for answer, body in zip(answers, bodies, strict=True):
        check(server.unwrapped(answer), body)
    n = len(requests) - n_first
    return Timing(1e3 * cpu / n, 1e3 * wall / n, server.peak_megabytes())


def _request(server: Server, array: Array, body: Body) -> bytes:
    content, headers = server.wrapped(body.content, array)
    headers |= {"Host": "127.0.0.1", "Content-Length": str(len(content))}
    lines = [f"POST {server.path(array)} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + content


async def _send_all(port: int, requests: list[bytes]) -> list[bytes]:
    """A bare client: httpx would take more of the shared cores than the server does."""
    answers = [b""] * len(requests)
    waiting = enumerate(requests)

    async def send() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number, request in waiting:
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            size = int(head.split(b"content-length:")[1].split(b"\r")[0])
            answers[number] = await reader.readexactly(size)
        writer.close()

    await asyncio.gather(*(send() for _ in range(N_CONNECTIONS)))
    return answers


def command(words: Sequence[str], bodies: Iterator[Body] | None, n: int, **env: str) -> Timing:
    """Medians of `n` runs, each with a new file as its last argument."""
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        env |= os.environ | {"ONCOSERVE_HOME": folder}
        # With compiled modules, as pip installs them. The first run writes them.
        env |= {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        path, usage = Path(folder, "S1.txt"), Path(folder, "usage")
        for _ in range(1 + n):
            if body := bodies and next(bodies):
                path.write_bytes(body.content)
            # A child of this process would report this process's peak as its own.
            timed = ["time", "-f", "%M", "-o", usage, *words, *([path] if body else [])]
            before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            output = subprocess.check_output(timed, env=env, cwd=ROOT)
            wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
            if body:
                check(json.loads(output), body)
            cpu = sum(after[:2]) - sum(before[:2])
            runs.append((1e3 * cpu, 1e3 * wall, int(usage.read_text()) * 1024 / 1e6))
    return Timing(*map(median, zip(*runs[1:], strict=True)))
