"""Closed by default."""

import os
import pty
import re
import shlex
import subprocess

import httpx
import pytest

from tests.servers import ONCOSERVE, eventually, free_port
from tests.service.samples import bearer, logged, post, predict

OPEN_ROUTES = {"/health/live", "/health/ready", "/metrics"}


def test_every_other_route_needs_a_key_even_with_none_left(start_app, command):
    http = start_app()
    prediction = predict(http)
    command("keys", "revoke", "tests")
    paths = http.get("/openapi.json").json()["paths"]
    revoked = http.headers.pop("Authorization")

    for path in paths.keys() - OPEN_ROUTES:
        url = path.format(prediction_id=prediction["id"], name="malignancy")
        for method in paths[path]:
            assert paths[path][method]["security"], path
            for headers in ({}, {"Authorization": "Bearer é".encode()}):
                response = http.request(method, url, headers=headers)
                assert response.status_code == 401, (method, path)
                assert response.headers["www-authenticate"] == "Bearer"
    assert http.get("/v1/predictions", headers={"Authorization": revoked}).status_code == 401
    assert [http.get(path).status_code for path in OPEN_ROUTES] == [200] * 3


def test_a_client_reads_only_its_own_also_after_rotating(database, start_app, command):
    http = start_app()
    old, other = (bearer(command("keys", "create", name)) for name in ("lims", "other"))
    own, foreign = predict(http, old), predict(http, other)
    old_id = re.search(r"lims +(\w+)", command("keys", "list"))[1]
    new = bearer(command("keys", "create", "lims"))
    command("keys", "revoke", "lims", "--id", old_id)

    assert post(http, old).status_code == 401
    assert len(logged(http)) == 2
    http.headers.update(new)
    assert logged(http) == [own]
    for suffix in ("", "/drivers", "/feedback", "/hl7", "/fhir", "/report.html", "/report.pdf"):
        assert http.get(f"/v1/predictions/{own['id']}{suffix}").status_code == 200
        assert http.get(f"/v1/predictions/{foreign['id']}{suffix}").status_code == 404
    feedback = http.post(f"/v1/predictions/{foreign['id']}/feedback", json={"diagnosis": "x"})
    assert feedback.status_code == 404
    assert http.get("/v1/models/malignancy/performance").json()["periods"][0]["n_predictions"] == 1


def test_a_revoked_key_gets_no_replay(start_app, command):
    http = start_app()
    retry = {"Idempotency-Key": "1"}
    predict(http, retry)

    command("keys", "revoke", "tests")

    assert post(http, retry).status_code == 401


@pytest.mark.parametrize(
    ("scope", "statuses", "n_visible"),
    [
        ("submit", [200, 403, 403], None),
        ("read", [403, 200, 403], 0),
        ("read-all", [403, 200, 403], 1),
    ],
)
def test_scopes(start_app, command, scope, statuses, n_visible):
    http = start_app()
    predict(http)
    http.headers.update(bearer(command("keys", "create", "lims", "--scope", scope)))

    responses = [post(http), http.get("/v1/predictions"), http.get("/v1/deliveries")]

    assert [response.status_code for response in responses] == statuses
    assert http.delete("/v1/predictions?sample_id=S").status_code == 403
    assert n_visible is None or len(logged(http)) == n_visible


def test_the_first_key_is_private_made_once_and_stored_as_a_hash(serve, command, home):
    server = serve()
    predict(server.http)

    assert command("keys", "show") == f"{server.key}\n"
    assert {path.stat().st_mode & 0o077 for path in [home, *home.iterdir()]} == {0}
    assert server.key not in server.log + command("keys", "list")
    assert all(server.key.encode() not in path.read_bytes() for path in home.glob("*.db*"))

    command("keys", "revoke", "admin")
    server.stop()
    assert post(server.start().http).status_code == 401
    assert "revoked" in command("keys", "show", fails=True)


def test_on_a_terminal_the_printed_line_and_link_work_as_they_are(home):
    main, terminal = pty.openpty()
    serving = [ONCOSERVE, "serve", "--port", str(free_port())]
    with subprocess.Popen(serving, stdout=terminal, stderr=subprocess.DEVNULL) as process:
        try:
            os.close(terminal)
            with os.fdopen(main) as screen:
                link = next(line for line in screen if "sign-in" in line).strip()
                curl = shlex.split(next(line for line in screen if "curl" in line))
                answer = eventually(lambda: subprocess.run(curl, capture_output=True).stdout)
                with httpx.Client() as browser:
                    signed_in = browser.get(link)
                    log = browser.get(signed_in.next_request.url.join("/v1/predictions"))
        finally:
            process.terminate()

    assert b'"label":"KRAS Substitution"' in answer
    assert "HttpOnly" in signed_in.headers["set-cookie"]
    assert log.json()["predictions"][0]["label"] == "KRAS Substitution"


def test_another_site_cannot_use_the_cookie(start_app):
    http = start_app()
    key = http.headers.pop("Authorization").split()[1]

    assert "refused" in http.post("/sign-in", data={"key": "wrong"}).url.query.decode()
    http.get("/sign-in", params={"key": key}, headers={"Sec-Fetch-Site": "cross-site"})
    assert post(http).status_code == 401
    http.post("/sign-in", data={"key": key})

    assert post(http, {"Origin": "http://localhost"}).status_code == 200
    assert post(http, {"Origin": "http://localhost:9999"}).status_code == 403
    assert post(http, {"Origin": "null"}).status_code == 403
    http.post("/sign-out")
    assert post(http).status_code == 401


def test_no_auth_is_for_this_machine_only(serve, command):
    http = serve("--no-auth").http

    assert post(http).status_code == 200
    for headers in (
        {"Host": "rebound.example"},
        {"Origin": "https://page.example"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        assert post(http, headers).status_code == 403
    assert "loopback" in command("serve", "--no-auth", "--host", "0.0.0.0", fails=True)


def test_each_key_has_its_own_rate(start_app, command):
    http = start_app(ONCOSERVE_RATE_LIMIT=2)

    *allowed, refused = (post(http) for _ in range(3))

    assert [response.status_code for response in (*allowed, refused)] == [200, 200, 429]
    assert 1 <= int(refused.headers["retry-after"]) <= 30
    assert post(http, bearer(command("keys", "create", "other"))).status_code == 200


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DATABASE_URL", "mysql://user:secret@localhost/db"),
        ("RATE_LIMIT", "many"),
        ("DEFAULT_MODELS", "malignncy"),
        ("WEBHOOK_URL", "lims/results"),
        ("MLLP_URL", "lims:2575"),
    ],
)
def test_a_wrong_setting_stops_the_start_by_name(home, variable, value):
    environment = os.environ | {f"ONCOSERVE_{variable}": value}
    serving = [ONCOSERVE, "serve", "--port", str(free_port())]

    ended = subprocess.run(serving, env=environment, capture_output=True, text=True, timeout=60)

    assert (ended.returncode, len(ended.stderr.splitlines())) == (1, 1)
    assert variable in ended.stderr and "secret" not in ended.stderr
