"""What one worker holds while it serves."""

import signal
from asyncio import to_thread
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from functools import partial
from multiprocessing import parent_process

import numpy as np
from starlette.requests import Request

from oncoserve.bundles import Bundle
from oncoserve.methylation.drivers import find_drivers
from oncoserve.methylation.model import MethylationModel
from oncoserve.scored import Scored
from schemas.kinds import AnyPrediction, parse_prediction
from schemas.manifest import Manifest
from schemas.methylation import Drivers, MethylationManifest
from schemas.requests import LogFilter
from service.access.gate import Gate
from service.access.keys import Caller
from service.batches import Batches
from service.capacity import Capacity
from service.catalogue import Catalogue
from service.chores import Chores
from service.delivery.courier import Courier
from service.log.database import open_database
from service.log.entries import Entry
from service.log.erasure import expire
from service.log.reader import Page, find_page, find_row
from service.log.writer import LogWriter
from service.observe.metrics import Metrics
from service.scoring import Job, Replay, score_jobs
from service.settings import Settings


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = open_database(settings)
        self.catalogue = Catalogue(self.engine, settings)
        self.courier = Courier(self.engine, settings)
        self.log = LogWriter(self.engine, self.courier.destinations_of)
        self.gate = Gate(self.engine, per_minute=settings.rate_limit)
        self.capacity = Capacity(settings)
        self.metrics = Metrics()
        self._score = partial(score_jobs, self.engine, self.catalogue)
        self._small_jobs: Batches[Job, Entry | Replay] = Batches(self._score)

    @property
    def bundles(self) -> dict[str, Bundle[Manifest]]:
        return self.catalogue.models.bundles

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        chores = Chores()
        chores.repeat("Loading models", partial(to_thread, self.catalogue.refresh), seconds=0.5)
        for name in self.courier.senders:
            chores.repeat("Delivery", partial(self.courier.deliver_next, name), seconds=0.25)
        if days := self.settings.retention_days:
            chores.repeat("Expiry", partial(to_thread, expire, self.engine, days=days), seconds=600)
        if self.settings.workers > 1:
            chores.repeat("Supervision", _stop_if_orphaned, seconds=0.25)
        yield
        await chores.stop()
        self.capacity.close()
        await self._small_jobs.close()
        await self.log.commits.close()
        self.engine.dispose()

    def score(self, job: Job) -> Awaitable[Entry | Replay]:
        """Small jobs have a thread of their own, so that no matrix holds them up."""
        if job.upload.is_small_text:
            return self._small_jobs.add(job)

        def alone() -> Entry | Replay:
            [outcome] = self._score([job])
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        return self.capacity.run(alone)

    async def record(self, entry: Entry) -> list[str]:
        """The answers to send, once they are on disk."""
        answers = await self.log.commits.add(entry)
        if answers is entry.answers:
            for row in entry.rows:
                self.metrics.count_prediction(str(row["model_name"]), str(row["status"]))
        return answers

    def page(self, caller: Caller, asked: LogFilter) -> Page:
        with self.engine.connect() as connection:
            return find_page(connection, caller, asked)

    def answer(self, caller: Caller, prediction_id: str) -> str:
        with self.engine.connect() as connection:
            return str(find_row(connection, caller, prediction_id).answer)

    def scored(self, caller: Caller, prediction_id: str) -> Scored[AnyPrediction]:
        """A stored prediction, with the bundle that made it and the values that it saw."""
        with self.engine.connect() as connection:
            row = find_row(connection, caller, prediction_id)
        inputs = None if row.inputs is None else np.frombuffer(row.inputs, "<f4").copy()
        return Scored(parse_prediction(row.answer), self.catalogue.bundle(row.model_sha256), inputs)

    def drivers(self, scored: Scored[AnyPrediction]) -> Drivers | None:
        """None unless a methylation model ran."""
        manifest, inputs = scored.bundle.manifest, scored.inputs
        if not isinstance(manifest, MethylationManifest) or inputs is None:
            return None
        if scored.prediction.scores is None:
            return None
        model = self.catalogue.models.profiles.models.get(manifest.name)
        if model is None or model.ref != scored.bundle.ref:
            model = MethylationModel(Bundle(manifest, scored.bundle.files))
        return find_drivers(model, inputs)


async def _stop_if_orphaned() -> None:
    """Workers whose supervisor was killed would hold the port against its successor."""
    if (supervisor := parent_process()) and not supervisor.is_alive():
        signal.raise_signal(signal.SIGTERM)


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime
