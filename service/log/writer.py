"""Commits predictions. Requests that wait together share one commit, and so one disk flush."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from oncoserve.bundles import Bundle
from oncoserve.scored import Scored
from schemas.manifest import Manifest
from schemas.prediction import Prediction
from service.log import tables
from service.log.database import writing


@dataclass(frozen=True)
class Entry:
    """One request's predictions, ready to insert."""

    answers: list[str]
    rows: list[dict[str, object]]
    bundles: dict[str, Bundle[Manifest]]


def make_entry(results: Iterable[Scored[Prediction]]) -> Entry:
    entry = Entry([], [], {})
    for result in results:
        prediction, inputs = result.prediction, result.inputs
        answer = prediction.model_dump_json()
        entry.answers.append(answer)
        entry.bundles[prediction.model.sha256] = result.bundle
        entry.rows.append(
            {
                "id": prediction.id,
                "created_at": prediction.created_at,
                "sample_id": prediction.sample_id,
                "model_name": prediction.model.name,
                "model_version": prediction.model.version,
                "model_sha256": prediction.model.sha256,
                "status": prediction.status,
                "label": prediction.label,
                "input_digest": prediction.input_digest,
                "inputs": None if inputs is None else inputs.astype("<f4").tobytes(),
                "answer": answer,
            }
        )
    return entry


class LogWriter:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="log")
        self._waiting: list[tuple[Entry, asyncio.Future[None]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._kept_bundles: set[str] = set()

    async def record(self, entry: Entry) -> None:
        """Returns once the entry is on disk. It is stored whole or not at all."""
        committed = asyncio.get_running_loop().create_future()
        self._waiting.append((entry, committed))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        await asyncio.shield(committed)

    async def close(self) -> None:
        if self._draining is not None:
            await self._draining
        self._thread.shutdown()

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                await loop.run_in_executor(self._thread, self._commit, [e for e, _ in batch])
            except Exception as error:
                for _, committed in batch:
                    committed.set_exception(error)
            else:
                for _, committed in batch:
                    committed.set_result(None)

    def _commit(self, entries: list[Entry]) -> None:
        used = {sha256: bundle for entry in entries for sha256, bundle in entry.bundles.items()}
        # Forgotten until this commit succeeds: a restored database may lack them.
        kept, self._kept_bundles = self._kept_bundles, set()
        with writing(self._engine) as connection:
            for sha256 in used.keys() - kept:
                _keep_bundle(connection, sha256, used[sha256])
            rows = [row for entry in entries for row in entry.rows]
            connection.execute(tables.predictions.insert(), rows)
        self._kept_bundles = kept | used.keys()


def _keep_bundle(connection: sa.Connection, sha256: str, bundle: Bundle[Manifest]) -> None:
    if connection.scalar(sa.select(sa.exists().where(tables.bundles.c.sha256 == sha256))):
        return
    connection.execute(
        tables.bundles.insert().values(
            sha256=sha256,
            name=bundle.manifest.name,
            version=bundle.manifest.version,
            first_served_at=datetime.now(UTC),
        )
    )
    connection.execute(
        tables.bundle_files.insert(),
        [
            {"bundle_sha256": sha256, "name": name, "content": content}
            for name, content in bundle.files.items()
        ],
    )
