"""An answer that was sent is in the log, whatever happens."""

import resource

import psutil
import pytest

from tests.servers import eventually
from tests.service.samples import acknowledged, load, logged, post, predict


def wait_for_more(responses, n=10):
    start = len(responses)
    eventually(lambda: len(acknowledged(responses[start:])) >= n)


def assert_all_logged(server, responses):
    stored = {prediction["id"]: prediction for prediction in logged(server.http)}
    assert [p for p in acknowledged(responses) if stored.get(p["id"]) != p] == []


def test_twenty_kills_under_load_lose_nothing(database, serve):
    server = serve()

    with load(server) as responses:
        for n in range(20):
            wait_for_more(responses, 5 + n)
            server.kill()
            server.start()

    assert None in responses
    assert_all_logged(server, responses)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_of_postgresql_gives_only_200_and_503(postgresql, serve, mode):
    server = serve(ONCOSERVE_DATABASE_URL=postgresql.new_database())

    with load(server) as responses:
        wait_for_more(responses)
        postgresql.stop(mode)
        try:
            eventually(lambda: responses[-1].status_code == 503)
            paths = ("/health/live", "/health/ready", "/metrics", "/v1/predictions")
            statuses = [server.http.get(path).status_code for path in paths]
        finally:
            postgresql.start()
        wait_for_more(responses)

    assert statuses == [200, 503, 200, 503]
    assert {response and response.status_code for response in responses} == {200, 503}
    assert server.http.get("/health/ready").status_code == 200
    assert_all_logged(server, responses)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_is_a_503_until_there_is_room(serve, home):
    server = serve()
    predict(server.http)
    process = psutil.Process(server.process.pid)
    unlimited = process.rlimit(resource.RLIMIT_FSIZE)
    # Python ignores SIGXFSZ, so a write past the limit fails as one to a full disk does.
    process.rlimit(resource.RLIMIT_FSIZE, (200_000, unlimited[1]))

    responses = []
    eventually(lambda: responses.append(post(server.http)) or responses[-1].status_code != 200)

    assert (responses[-1].status_code, responses[-1].headers["retry-after"]) == (503, "5")
    assert server.http.get("/health/ready").status_code == 503
    process.rlimit(resource.RLIMIT_FSIZE, unlimited)
    assert server.http.get("/health/ready").status_code == 200
    responses.append(post(server.http).raise_for_status())
    assert_all_logged(server, responses)
    assert len(logged(server.http)) == 1 + len(acknowledged(responses))


def test_workers_end_with_a_killed_supervisor(serve):
    server = serve("--workers", "2")
    eventually(lambda: server.log.count("startup complete") == 2)

    server.process.kill()

    eventually(lambda: server.log.count("Finished server process") == 2)
    assert predict(server.start().http)["label"] == "tumour"
