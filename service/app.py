"""Builds the FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline

from oncoserve.sequences.classifier import SequenceClassifier
from service import problems
from service.hosts import HostCheck
from service.routes import health, models, predictions, profiles, sequences
from service.runtime import Runtime
from service.settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings.from_environment()
    runtime = Runtime(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await runtime.close()

    # Serves the scripts of /docs itself: labs are often offline.
    app = FastAPIOffline(
        title="oncoserve",
        version=version("oncoserve"),
        description="Classifies cancer from DNA methylation and gene sequences. For research use.",
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        responses=problems.documented(),
        # Traces would carry URLs, and so sample ids, to any exporter in the environment.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.runtime = runtime
    app.state.sequences = SequenceClassifier(runtime.bundles.values(), settings.home)
    for module in (profiles, sequences, predictions, models, health):
        app.include_router(module.router)
    app.get("/", include_in_schema=False)(lambda: RedirectResponse("docs"))
    problems.add_handlers(app)
    app.add_middleware(HostCheck, allowed_hosts=settings.allowed_hosts)
    return app
