"""Bounded memory and quick refusals, on a real server."""

import gzip
import json
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from http.client import HTTPResponse
from itertools import chain, repeat

import psutil
import pytest

from tests.servers import eventually
from tests.service.samples import TUMOUR, post, predict, whole_array
from tests.service.sockets import half_sent

MB = 1_000_000


@contextmanager
def watched(server):
    """Gathers the server's memory, and the status of a health check, again and again."""
    samples, done = [], threading.Event()

    def watch():
        process = psutil.Process(server.process.pid)
        while not done.wait(0.02):
            samples.append(
                (process.memory_info().rss, server.http.get("/health/ready").status_code)
            )

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            yield samples
        finally:
            done.set()
        watching.result()


def test_heavy_use_and_bombs_leave_it_small_and_answering(serve):
    server = serve()
    array = whole_array()
    pairs = b'"cg00000029":0.5,' * 60_000
    json_body = chain([b'{"betas":{'], repeat(pairs, 300), [b'"cg00000108":0.5}}'])
    # Members of a gzip file follow one another, so this is 10 GB of rows.
    bomb = gzip.compress(b"cg90000029\t0.5\n" * 666_667) * 1000

    def send(body):
        return server.http.post("/v1/profiles", content=body)

    with watched(server) as samples, ThreadPoolExecutor(64) as pool:
        arrays = list(pool.map(send, [array] * 64))
        refused = list(pool.map(send, [json_body, bomb]))

    assert {response.json()["predictions"][0]["label"] for response in arrays} == {"tumour"}
    assert [response.status_code for response in refused] == [413, 413]
    assert {status for _, status in samples} == {200}
    assert max(size for size, _ in samples) < 500 * MB


def test_size_and_time_of_an_upload(serve):
    server = serve(ONCOSERVE_STALL_SECONDS="0.3")

    with half_sent(server, 5000 * MB) as answer:
        status, text = answer()
    assert (status, "4096 MiB" in text) == (413, True)

    # Through uvicorn, read as it arrives, and stored.
    for length, start in [(100, b"cg"), (2 * MB, TUMOUR), (2 * MB, gzip.compress(TUMOUR))]:
        with half_sent(server, length, start) as answer:
            status, text = answer()
        assert (status, "stalled" in text) == (408, True)


@pytest.mark.parametrize(
    ("head", "status"),
    [
        (b"GET /" + b"a" * 131_100, 431),
        (b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 21_846, 431),
        (b"GET /", 408),
    ],
    ids=["URL", "headers", "slow"],
)
def test_size_and_time_of_a_head(serve, head, status):
    impatient = "import service.cli, service.protocol as p; p.HEAD_SECONDS = 1; service.cli.main()"
    server = serve(command=(sys.executable, "-c", impatient))

    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(head)
        with HTTPResponse(connection) as response:
            response.begin()
            assert (response.status, json.load(response)["status"]) == (status, status)
    assert post(server.http).status_code == 200


def test_a_full_queue_is_a_503_and_health_still_answers(serve):
    server = serve(ONCOSERVE_QUEUE_SIZE="2")

    with ExitStack() as uploads:

        def is_full():
            uploads.enter_context(half_sent(server, 100))
            return post(server.http).status_code == 503

        eventually(is_full, seconds=10)
        refused = post(server.http)
        assert server.http.get("/health/ready").status_code == 200

    assert int(refused.headers["retry-after"]) > 0
    eventually(lambda: post(server.http).status_code == 200)


def test_waiting_too_long_for_a_thread_is_a_503(start_app, monkeypatch):
    http = start_app(ONCOSERVE_QUEUE_SECONDS=0.2)
    release = threading.Event()
    monkeypatch.setattr("service.scoring.add_orders", lambda found, *_: release.wait(60) and found)

    with ThreadPoolExecutor(6) as pool:
        send = partial(http.post, "/v1/profiles", content=gzip.compress(TUMOUR))
        requests = [pool.submit(send) for _ in range(6)]
        eventually(lambda: any(request.done() for request in requests))
        release.set()

    assert {request.result().status_code for request in requests} == {200, 503}


def test_temporary_files_are_capped_and_unlinked(serve, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    server = serve(ONCOSERVE_SPOOL_MIB="3", TMPDIR=str(spool))

    def unsized(n_bytes):
        body = iter([TUMOUR, b"#" * n_bytes])
        return server.http.post("/v1/profiles", content=body).status_code

    with ExitStack() as uploads:

        def is_full():
            # Either upload may be the one that gets the room.
            uploads.enter_context(half_sent(server, 100 * MB, start=b"\x1f\x8b" * MB))
            return unsized(2 * MB) == 503

        eventually(is_full)
        assert list(spool.iterdir()) == []
    eventually(lambda: unsized(2 * MB) == 200)
    assert unsized(4 * MB) == 413


@pytest.mark.parametrize("n_probes", [500, 100_000], ids=["small", "read as it arrives"])
def test_sigterm_lets_an_upload_finish(serve, n_probes):
    server, body = serve(), whole_array(n_probes)

    with half_sent(server, len(body), start=body[:100]) as answer:
        predict(server.http)
        server.process.terminate()
        eventually(lambda: "Waiting for connections" in server.log)
        status, text = answer(body[100:])
    server.process.wait(60)

    assert status == 200
    assert server.start().http.get("/v1/predictions").text.count('"id"') == 1 + text.count('"id"')


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"files": [("file", (f"{n}.txt", b"x")) for n in range(501)]}, 413, "500 files"),
        ({"files": {"betas": ("x.txt", TUMOUR)}}, 422, "'betas'"),
        ({"files": {"file": TUMOUR}, "data": {"metadata": "x" * 70_000}}, 413, "64 KiB"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data"}}, 422, "multipart"),
        ({"content": TUMOUR, "headers": {"Idempotency-Key": "k" * 256}}, 422, "255"),
    ],
    ids=["files", "field", "options", "boundary", "key"],
)
def test_a_bad_form_is_refused_by_name(http, request_, status, cause):
    response = http.post("/v1/profiles", **request_)

    assert (response.status_code, cause in response.text) == (status, True), response.text


def test_feedback_has_a_size_limit(http):
    url = f"/v1/predictions/{predict(http)['id']}/feedback"

    assert http.post(url, content=b" " * MB).status_code == 413
