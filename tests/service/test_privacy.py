"""What is logged, and what is left after erasure."""

import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from service.log import tables
from service.log.database import database as open_log
from service.log.database import writing
from service.observe.logs import JsonFormatter
from tests.sequences.builders import KRAS
from tests.servers import eventually, free_port
from tests.service.samples import BETAS, logged, matrix, post, predict

SECRET = "Müller-0417"


def test_logs_and_metrics_count_every_worker_and_hold_no_sample(serve):
    server = serve("--workers", "2")
    eventually(lambda: server.log.count("startup complete") == 2)
    # A connection for each request, so that both workers get some.
    http = httpx.Client(base_url=server.url, headers={**server.http.headers, "Connection": "close"})
    responses = [post(http, sample_id=SECRET, order_id=SECRET) for _ in range(30)]
    http.post("/v1/sequences", content=f">{SECRET}\n{KRAS}")
    http.post("/v1/profiles", content=f"id\t{SECRET}\n{next(iter(BETAS))}\t7.654321\n")
    http.get(f"/v1/predictions/{SECRET}", params={"sample_id": SECRET})
    http.get(f"/{SECRET}/{server.key}")
    http.get("/sign-in", params={"key": server.key})

    def counted(name, **labels):
        families = text_string_to_metric_families(http.get("/metrics").text)
        samples = (s for family in families for s in family.samples if s.name == name)
        return sum(s.value for s in samples if labels.items() <= s.labels.items())

    eventually(lambda: counted("oncoserve_requests_total", route="/v1/profiles") == 31)
    assert {counted("oncoserve_predictions_total", model="malignancy") for _ in range(8)} == {30}
    text = http.get("/metrics").text + server.log
    for private in ("ller-0417", server.key, KRAS[:20], "7.654", "tumour"):
        assert private not in text
    lines = {line["request_id"]: line for line in map(json.loads, server.log.splitlines())}
    line = lines[responses[0].headers["x-request-id"]]
    assert (line["route"], line["status"], line["client"]) == ("/v1/profiles", 200, "admin")


def test_a_fault_is_logged_without_its_message(start_app, monkeypatch, caplog):
    http = start_app()
    monkeypatch.setattr("service.scoring.add_orders", lambda *_: int(SECRET))

    response = post(http)

    [line] = [JsonFormatter().format(record) for record in caplog.records if record.exc_info]
    assert (response.status_code, json.loads(line)["error"]) == (500, "ValueError")
    assert "0417" not in line + response.text


@pytest.mark.parametrize("door", ["HTTP", "command"])
def test_erasure_leaves_no_trace(database, start_app, command, home, door):
    http = start_app(ONCOSERVE_MLLP_URL=f"mllp://127.0.0.1:{free_port()}")
    retry = {"Idempotency-Key": f"for-{SECRET}".encode()}
    erased = predict(http, retry, sample_id=SECRET, order_id=f"order of {SECRET}")
    http.post(f"/v1/predictions/{erased['id']}/feedback", json={"diagnosis": "x", "note": SECRET})
    # Enough rows around it to split the pages of the indexes.
    others = [f"M{n:03}" for n in range(400)]
    http.post("/v1/profiles?model=malignancy", content=matrix(*others, SECRET)).raise_for_status()

    def files_that_name_it():
        return [path for path in home.glob("*.db*") if b"ller-0417" in path.read_bytes()]

    assert files_that_name_it() or database == "postgresql"

    if door == "HTTP":
        assert http.delete("/v1/predictions", params={"sample_id": SECRET}).json() == {"count": 2}
    else:
        assert "2" in command("erase", SECRET)

    assert files_that_name_it() == []
    with open_log() as engine, engine.connect() as connection:
        for table in (tables.predictions, tables.outbox, tables.feedback, tables.replays):
            assert "ller-0417" not in str(connection.execute(table.select()).all())
        assert connection.scalar(sa.select(sa.func.count()).select_from(tables.outbox)) == 400
    assert [prediction["sample_id"] for prediction in logged(http)] == others
    assert post(http, retry, sample_id=SECRET, order_id=f"order of {SECRET}").status_code == 410


def test_retention_deletes_the_old_unless_it_awaits_delivery(database, start_app):
    http = start_app()
    old, new = predict(http), predict(http)
    awaited = predict(start_app(ONCOSERVE_MLLP_URL=f"mllp://127.0.0.1:{free_port()}"))
    with open_log() as engine, writing(engine) as connection:
        aged = tables.predictions.update().where(tables.predictions.c.id != new["id"])
        connection.execute(aged.values(created_at=datetime.now(UTC) - timedelta(days=31)))
    assert len(logged(http)) == 3

    start_app(ONCOSERVE_RETENTION_DAYS=30)

    eventually(lambda: old not in logged(http))
    assert logged(http) == [new, awaited]
