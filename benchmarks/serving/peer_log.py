"""The peers' log: SQLite through SQLAlchemy, in WAL mode, on disk before the answer is sent."""

import hashlib
import json
import os
import threading
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from benchmarks.serving.model import NAME, scores

_predictions = sa.Table(
    "predictions",
    sa.MetaData(),
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("created_at", sa.String, index=True),
    sa.Column("sample_id", sa.String, index=True),
    sa.Column("inputs", sa.LargeBinary),
    sa.Column("answer", sa.Text),
)
_engine = sa.create_engine(f"sqlite:///{os.environ['PEER_LOG']}")
_connection = _engine.connect()
_connection.exec_driver_sql("PRAGMA journal_mode=WAL")
_connection.exec_driver_sql("PRAGMA synchronous=FULL")
_predictions.create(_connection)
_connection.commit()
# Threads that wait on SQLite's own lock sleep between tries, which is slower.
_lock = threading.Lock()


def answer(body: bytes, sample_ids: list[str], betas: NDArray[np.floating]) -> dict[str, Any]:
    digest, now = hashlib.sha256(body).hexdigest(), datetime.now(UTC).isoformat()
    answers, rows = [], []
    for sample_id, inputs, each in zip(sample_ids, betas, scores(betas), strict=True):
        keys = {"id": str(uuid4()), "created_at": now, "sample_id": sample_id}
        label = max(each, key=each.__getitem__)
        answers.append({**keys, "model": NAME, "label": label, "scores": each, "digest": digest})
        blob = inputs.astype(np.float32).tobytes()
        rows.append({**keys, "inputs": blob, "answer": json.dumps(answers[-1])})
    with _lock:
        _connection.execute(_predictions.insert(), rows)
        _connection.commit()
    return {"predictions": answers}
