"""Commits predictions. Requests that wait together share one commit, and so one disk flush."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime

import sqlalchemy as sa

from service.access.keys import KEY_REFUSED, revoked_among
from service.batches import Batches
from service.delivery.outbox import enqueue
from service.log import tables
from service.log.bundles import keep_bundle
from service.log.database import writing
from service.log.entries import Entry
from service.log.replays import find_replay
from service.refusal import Refusal

_CHECK_BYTES = 1 << 18
_INSERT = tables.predictions.insert()


class LogWriter:
    def __init__(self, engine: sa.Engine, destinations_of: Callable[[str], Sequence[str]]) -> None:
        """`destinations_of` names where a client's predictions are delivered."""
        self._engine = engine
        self._destinations_of = destinations_of
        self.commits: Batches[Entry, list[str]] = Batches(self._commit)
        self._kept_bundles: set[str] = set()
        self._has_failed = False

    def check(self) -> None:
        """Raises unless the log can be read and, if the last commit failed, written again."""
        with self._engine.connect() as connection:
            connection.execute(sa.select(tables.predictions.c.position).limit(1)).all()
        if self._has_failed:
            with writing(self._engine) as connection:
                connection.execute(tables.write_check.delete())
                padding = os.urandom(_CHECK_BYTES)
                connection.execute(tables.write_check.insert().values(padding=padding))
            self._has_failed = False

    def _commit(self, entries: list[Entry]) -> list[list[str] | Refusal]:
        """For each, the answers to send: the entry's own, or those of an earlier twin."""
        try:
            outcomes = self._write(entries)
        except Exception:
            self._has_failed = True
            raise
        self._has_failed = False
        return outcomes

    def _write(self, entries: list[Entry]) -> list[list[str] | Refusal]:
        # Forgotten until this commit succeeds: a restored database may lack them.
        kept, self._kept_bundles = self._kept_bundles, set()
        outcomes: list[list[str] | Refusal] = []
        with writing(self._engine) as connection:
            # Workers remember keys for a moment. Checking here makes revoking take effect at once.
            revoked = revoked_among(connection, {entry.caller for entry in entries})
            new: list[Entry] = []
            for entry in entries:
                try:
                    if entry.caller in revoked:
                        raise Refusal(401, KEY_REFUSED)
                    if entry.claim and any(_share_key(entry, other) for other in new):
                        self._insert(connection, new, kept)
                        new = []
                    earlier = entry.claim and find_replay(connection, entry.claim)
                    outcomes.append(earlier or entry.answers)
                    if not earlier:
                        new.append(entry)
                except Refusal as refusal:
                    outcomes.append(refusal)
            self._insert(connection, new, kept)
        self._kept_bundles = kept
        return outcomes

    def _insert(self, connection: sa.Connection, entries: list[Entry], kept: set[str]) -> None:
        rows, replays, deliveries = [], [], []
        for entry in entries:
            for sha256 in entry.bundles.keys() - kept:
                keep_bundle(connection, entry.bundles[sha256])
                kept.add(sha256)
            rows += entry.rows
            for destination in self._destinations_of(entry.caller.client):
                deliveries += [(str(row["id"]), destination) for row in entry.rows]
            if entry.claim:
                ids = " ".join(str(row["id"]) for row in entry.rows)
                now = datetime.now(UTC)
                replays.append({**asdict(entry.claim), "prediction_ids": ids, "created_at": now})
        if rows:
            connection.execute(_INSERT, rows)
        if replays:
            connection.execute(tables.replays.insert(), replays)
        if deliveries:
            enqueue(connection, deliveries)


def _share_key(first: Entry, second: Entry) -> bool:
    return bool(first.claim and second.claim and first.claim.key_sha256 == second.claim.key_sha256)
