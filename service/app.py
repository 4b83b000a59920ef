"""Builds the FastAPI application."""

import gc
import os
from dataclasses import replace
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service import problems
from service.middleware import EveryRequest
from service.routes import (
    admin,
    classify,
    feedback,
    health,
    models,
    predictions,
    renderings,
    sign_in,
)
from service.runtime import Runtime
from service.settings import Settings
from service.shortcuts import Shortcuts
from service.web import routes as web


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings.from_environment()
    runtime = Runtime(settings)
    # Serves the scripts of /docs itself: labs are often offline.
    app = FastAPIOffline(
        title="oncoserve",
        version=version("oncoserve"),
        description="Classifies cancer from DNA methylation and gene sequences. For research use.",
        lifespan=runtime.running,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        responses=problems.documented(),
        # Traces would carry URLs, and so sample ids, to any exporter in the environment.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.runtime = runtime
    api = (classify, predictions, renderings, feedback, models, admin, health)
    for module in (*api, sign_in, web):
        app.include_router(module.router)
    problems.add_handlers(app)
    app.add_middleware(Shortcuts, router=classify.router, handlers=app.exception_handlers)
    app.add_middleware(EveryRequest, metrics=runtime.metrics, no_auth=settings.no_auth)
    return app


def worker(*, no_auth: bool = False) -> FastAPI:
    """For uvicorn, which starts each process from a function's name."""
    n_workers = int(os.environ.get("WEB_CONCURRENCY", "1"))
    app = create_app(replace(Settings.from_environment(), workers=n_workers, no_auth=no_auth))
    gc.freeze()  # Or each full collection would walk every imported module, and stall requests.
    return app


def worker_with_no_auth() -> FastAPI:
    """A function of its own, so that no variable in the environment can switch keys off."""
    return worker(no_auth=True)
