"""What one worker holds while it serves."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from fastapi import Request, Response

from oncoserve.cpus import usable_cpus
from oncoserve.methylation.classifier import ProfileClassifier
from oncoserve.registry import installed_bundles
from oncoserve.scored import Scored
from schemas.methylation import MethylationManifest
from schemas.prediction import Prediction
from service.log.database import open_database
from service.log.writer import LogWriter, make_entry
from service.render import as_json
from service.settings import Settings


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        bundles = installed_bundles(settings.home)
        self.profiles = ProfileClassifier(bundles.values(), defaults=settings.default_models)
        self.profiles.asked(None)  # A misspelt default model stops the start.
        self.bundles = {
            name: bundle
            for name, bundle in bundles.items()
            if name in self.profiles.models or not isinstance(bundle.manifest, MethylationManifest)
        }
        self.engine = open_database(settings)
        self._log = LogWriter(self.engine)
        # Two at least, so that one large matrix does not hold up every small request.
        n_threads = max(2, usable_cpus() // settings.workers)
        self._threads = ThreadPoolExecutor(n_threads, thread_name_prefix="score")

    async def answer(self, score: Callable[[], Iterable[Scored[Prediction]]]) -> Response:
        """Scores off the event loop, and answers only once the log has committed."""
        loop = asyncio.get_running_loop()
        entry = await loop.run_in_executor(self._threads, lambda: make_entry(score()))
        await self._log.record(entry)
        return json_response(as_json(entry.answers))

    async def close(self) -> None:
        self._threads.shutdown()
        await self._log.close()
        self.engine.dispose()


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


def json_response(text: str) -> Response:
    return Response(text, media_type="application/json")
