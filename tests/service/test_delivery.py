"""Webhooks and MLLP, through the outbox."""

import socket
from base64 import b64encode
from pathlib import Path

import pytest

from tests.servers import eventually
from tests.service.receivers import SECRET, MllpHandler, Receiver, WebhookHandler
from tests.service.samples import TUMOUR, bearer, logged, matrix, predict

GDC_FILE = Path(__file__).parents[3] / "shared/data/files/gdc_sesame_27k_breast_tumour.txt"


@pytest.fixture
def webhook():
    with Receiver(WebhookHandler) as receiver:
        # Two secrets, as during a change of secret.
        secrets = f"whsec_{b64encode(b'old' * 8).decode()} {SECRET}"
        receiver.settings = {
            "ONCOSERVE_WEBHOOK_URL": f"http://127.0.0.1:{receiver.port}/results",
            "ONCOSERVE_WEBHOOK_SECRET": secrets,
        }
        yield receiver


@pytest.fixture
def mllp():
    with Receiver(MllpHandler) as receiver:
        receiver.settings = {"ONCOSERVE_MLLP_URL": f"mllp://127.0.0.1:{receiver.port}"}
        yield receiver


def undelivered(http):
    return http.get("/v1/deliveries").json()["deliveries"]


def test_a_lims_gets_one_result_at_each_door_through_every_mishap(
    database, serve, command, webhook, mllp
):
    server = serve("--workers", "2", **webhook.settings, **mllp.settings)
    lims = bearer(command("keys", "create", "lims")) | {"Idempotency-Key": "O-1"}
    body = GDC_FILE.read_bytes() if GDC_FILE.exists() else TUMOUR
    target = "/v1/profiles?model=malignancy&sample_id=S-1&order_id=O-1"
    lines = [f"{name}: {value}" for name, value in {**lims, "Content-Length": len(body)}.items()]

    # The answer is lost: the LIMS never reads it. Both of its receivers are down.
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        head = "\r\n".join([f"POST {target} HTTP/1.1", "Host: localhost", *lines, "", ""])
        connection.sendall(head.encode() + body)
        eventually(lambda: sum(bool(d["last_error"]) for d in undelivered(server.http)) == 2)
    server.stop()
    server.start()
    [answer] = server.http.post(target, content=body, headers=lims).json()["predictions"]
    webhook.start()
    mllp.start()
    eventually(lambda: undelivered(server.http) == [])

    assert (answer["label"], answer["order_id"]) == ("tumour", "O-1")
    assert webhook.accepted == [answer]
    assert mllp.accepted == [server.http.get(f"/v1/predictions/{answer['id']}/hl7").text]
    assert server.http.get("/v1/predictions", headers=lims).json()["predictions"] == [answer]


def test_replicas_share_the_outbox_and_send_nothing_twice(database, start_app, webhook):
    webhook.start()
    http, _ = start_app(**webhook.settings), start_app()

    http.post("/v1/profiles", content=matrix(*"ABCDEFGHIJ")).raise_for_status()

    eventually(lambda: undelivered(http) == [])
    assert sorted(p["id"] for p in webhook.accepted) == sorted(p["id"] for p in logged(http))


@pytest.mark.parametrize(
    ("door", "reply", "state", "error"),
    [
        ("webhook", 500, "pending", "500"),
        ("webhook", 307, "pending", "307"),
        ("webhook", None, "pending", "broke"),
        ("webhook", 410, "failed", "410"),
        ("mllp", "MSA|AR|{}", "pending", "AR"),
        ("mllp", "MSA|AA|another", "pending", "another message"),
        ("mllp", "hello", "pending", "not an HL7"),
        ("mllp", "MSA", "pending", "ackn"),
        ("mllp", None, "pending", "No acknowledgement"),
        ("mllp", "MSA|AE|{}|Unknown sample S-1", "failed", "AE"),
    ],
)
def test_only_an_acceptance_counts(request, start_app, command, door, reply, state, error):
    receiver = request.getfixturevalue(door)
    receiver.start(*[reply] * 100)
    http = start_app(**receiver.settings)

    prediction = predict(http, sample_id="S-1")

    [delivery] = eventually(lambda: [d for d in undelivered(http) if d["last_error"]])
    assert (delivery["state"], error in delivery["last_error"]) == (state, True), delivery
    assert "S-1" not in delivery["last_error"]
    assert prediction["id"] in command("deliveries", "list", "--state", state)
    assert f'destination="{door}",state="{state}"}} 1' in http.get("/metrics").text
    receiver.replies.clear()
    assert http.post("/v1/deliveries/resend").json() == {"count": int(state == "failed")}
    eventually(lambda: undelivered(http) == [])
    assert len(receiver.accepted) == 1


def test_retries_end_and_can_be_resent(start_app, command, webhook):
    http = start_app(ONCOSERVE_RETRY_HOURS=0, ONCOSERVE_DELIVER_CLIENTS="lims", **webhook.settings)
    predict(http)
    wanted = predict(http, bearer(command("keys", "create", "lims")))
    eventually(lambda: [d["state"] for d in undelivered(http)] == ["failed"])

    webhook.start()
    command("deliveries", "resend")

    eventually(lambda: undelivered(http) == [])
    assert webhook.accepted == [wanted]
