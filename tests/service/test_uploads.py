"""Large bodies, which are read from the socket itself, on a real server."""

import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
from blake3 import blake3

from tests.servers import eventually
from tests.service.samples import TUMOUR, logged, whole_array
from tests.service.sockets import connected, half_sent, head

ARRAY = whole_array(100_000)
EARLY_ERROR = b"cg00000029\t0.5\t0.5\n" + ARRAY * 10


def digest_of(answer):
    status, text = answer
    assert status == 200, text
    return json.loads(text)["predictions"][0]["input_digest"].removeprefix("blake3:")


def test_a_body_that_is_read_as_it_arrives_gets_the_same_answers(serve):
    server = serve()
    bodies = {
        "whole": ARRAY,
        "with a byte-order mark": b"\xef\xbb\xbf" + ARRAY,
        "with a section after the table": TUMOUR
        + b"[Control Probe Profile]\n"
        + b"STAINING\t1\n" * 300_000,
        "an early error": EARLY_ERROR,
        "a late error": ARRAY + ARRAY.splitlines()[-1][:10] + b"\thigh\n",
    }

    def outcome(body):
        answer = server.http.post("/v1/profiles", content=body).json()
        return [
            (p["scores"], p["qc"], p["input_digest"]) for p in answer.get("predictions", [])
        ] or answer

    for name, body in bodies.items():
        # A body of no stated size is stored first.
        assert outcome(body) == outcome(iter([body])), name
    n_logged = len(logged(server.http))

    # All the probes have come, and the body has not.
    for _ in range(3):
        with half_sent(server, 2 * len(ARRAY), start=ARRAY):
            assert outcome(ARRAY)[0][0]
    eventually(lambda: server.log.count('"status": 400') == 3)
    assert len(logged(server.http)) == n_logged + 3 * 3
    assert "ERROR" not in server.log


def test_one_connection_carries_large_and_small_requests_and_keeps_them_apart(serve):
    server = serve()
    # The end of a refused body must never be taken for a request.
    refused = EARLY_ERROR + head(server, len(TUMOUR)) + TUMOUR
    bodies = [ARRAY, TUMOUR, refused, gzip.compress(ARRAY, 1), refused, ARRAY + b"\n", TUMOUR]

    with connected(server) as (send, answer), ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send, b"".join(head(server, len(body)) + body for body in bodies))
        for body in bodies:
            if body is refused:
                assert answer()[0] == 422
            else:
                assert digest_of(answer()) == blake3(body).hexdigest()
        sending.result()

        send(head(server, len(ARRAY), "Expect: 100-continue"))
        assert answer()[0] == 100
        send(ARRAY)
        assert digest_of(answer()) == blake3(ARRAY).hexdigest()
    assert len(logged(server.http)) == 6 * 3


def test_a_request_that_offers_http2_keeps_its_body(serve):
    server = serve()
    # As Java's HttpClient and `curl --http2` send them.
    offer = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk")

    with connected(server) as (send, answer):
        for body in (TUMOUR, ARRAY, TUMOUR):
            send(head(server, len(body), *offer) + body)
            assert digest_of(answer()) == blake3(body).hexdigest()
        send(b"CONNECT localhost:1 HTTP/1.1\r\n\r\n")
        assert answer()[0] == 400
    assert "ERROR" not in server.log


def test_a_retry_of_a_large_body_gets_the_first_answer(serve):
    server = serve()

    def send(body):
        return server.http.post("/v1/profiles", content=body, headers={"Idempotency-Key": "k"})

    first = send(ARRAY).raise_for_status()

    assert send(ARRAY).text == send(iter([ARRAY])).text == first.text
    for other in (ARRAY + b"\n", EARLY_ERROR):
        assert "Idempotency-Key" in send(other).json()["detail"]
    assert len(logged(server.http)) == 3


def test_a_refused_upload_frees_its_memory_without_the_garbage_collector(serve):
    uncollected = "import gc, service.cli; gc.disable(); service.cli.main()"
    server = serve(command=(sys.executable, "-c", uncollected))
    process = psutil.Process(server.process.pid)
    late_error = ARRAY + ARRAY.splitlines()[-1][:10] + b"\thigh\n"
    bodies = [late_error, b'{"betas": {%b x}}' % (b'"cg90000029": 0.5,' * 200_000)]

    def memory_after(n_rounds):
        for body in bodies * n_rounds:
            assert server.http.post("/v1/profiles", content=body).status_code == 422
        return process.memory_info().rss

    before = memory_after(3)

    assert memory_after(30) - before < 70_000_000


def test_uploads_at_once_keep_their_own_bytes_and_leave_no_socket_open(serve):
    server = serve()
    process = psutil.Process(server.process.pid)
    bodies = [ARRAY + b"\n" * n for n in range(24)]

    def post(body):
        with half_sent(server, len(body), start=body) as answer:
            return digest_of(answer())

    with half_sent(server, len(ARRAY), start=ARRAY[:1000]) as slow, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(post, bodies[:12])) == [blake3(b).hexdigest() for b in bodies[:12]]
        assert digest_of(slow(ARRAY[1000:])) == blake3(ARRAY).hexdigest()
        assert list(pool.map(post, bodies[12:])) == [blake3(b).hexdigest() for b in bodies[12:]]

    server.http.close()
    eventually(lambda: {c.status for c in process.net_connections()} == {"LISTEN"})
