"""Sends the bodies, and checks every answer's scores once the clock has stopped.

Rivals take turns, so that a change in the machine's speed falls on all of them.
"""

import asyncio
import json
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import uvloop

from benchmarks.serving.bodies import Array, Body
from benchmarks.serving.model import CLASSES
from benchmarks.serving.servers import ROOT, Server


class Timing(NamedTuple):
    cpu_ms: float  # Per request, of the server alone.
    wall_ms: float  # Per request. Under load, the whole time over their number.
    megabytes: float  # Peak, of the whole process.


Run = Callable[[], Timing]


def in_turns(runs: dict[str, Run], n: int) -> dict[str, Timing]:
    """Medians of `n` turns. One before those, which pays for imports, is left out."""
    turns = [{name: run() for name, run in runs.items()} for _ in range(1 + n)][1:]
    medians = {}
    for name in runs:
        cpus, walls, peaks = zip(*(turn[name] for turn in turns), strict=True)
        medians[name] = Timing(median(cpus), median(walls), max(peaks))
    return medians


def check(answer: Any, body: Body) -> None:
    # `predict` with no --model answers with the other defaults too.
    predictions = [p for p in answer["predictions"] if set(p["scores"] or ()) == set(CLASSES)]
    for prediction, expected in zip(predictions, body.scores, strict=True):
        if not all(abs(prediction["scores"][name] - p) < 1e-4 for name, p in expected.items()):
            raise AssertionError(f"The scores are {prediction['scores']}, and not {expected}.")


def alone(server: Server, array: Array, bodies: Iterator[Body]) -> Timing:
    body = next(bodies)
    content, headers = server.wrapped(body.content, array)
    connection = HTTPConnection("127.0.0.1", server.port)
    cpu_before, start = server.own_cpu_seconds(), time.perf_counter()
    connection.request("POST", server.path(array), content, headers)
    answer = connection.getresponse().read()
    wall = time.perf_counter() - start
    connection.close()
    time.sleep(0.02)  # What a server frees after it has answered counts too.
    cpu = server.own_cpu_seconds() - cpu_before
    if server.name != "digest":
        check(server.unwrapped(answer), body)
    return Timing(1e3 * cpu, 1e3 * wall, server.peak_megabytes())


def under_load(
    server: Server, array: Array, bodies: Iterator[Body], n: int, n_connections: int
) -> Timing:
    sent = list(islice(bodies, n))
    requests = [_request(server, array, body) for body in sent]
    cpu_before, start = server.own_cpu_seconds(), time.perf_counter()
    answers = uvloop.run(_send_all(server.port, requests, n_connections))
    wall, cpu = time.perf_counter() - start, server.own_cpu_seconds() - cpu_before
    for answer, body in zip(answers, sent, strict=True):
        check(server.unwrapped(answer), body)
    return Timing(1e3 * cpu / n, 1e3 * wall / n, server.peak_megabytes())


def _request(server: Server, array: Array, body: Body) -> bytes:
    content, headers = server.wrapped(body.content, array)
    headers |= {"Host": "127.0.0.1", "Content-Length": str(len(content))}
    lines = [f"POST {server.path(array)} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + content


async def _send_all(port: int, requests: list[bytes], n_connections: int) -> list[bytes]:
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

    await asyncio.gather(*(send() for _ in range(n_connections)))
    return answers


def command(
    words: Sequence[str], bodies: Iterator[Body] | None, folder: Path, **env: str
) -> Timing:
    """With a new file as its last argument."""
    env |= os.environ | {"ONCOSERVE_HOME": str(folder)}
    # With compiled modules, as pip installs them. The first run writes them.
    env |= {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    path, usage = folder / "S1.txt", folder / "usage"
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
    return Timing(1e3 * cpu, 1e3 * wall, int(usage.read_text()) * 1024 / 1e6)
