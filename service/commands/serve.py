"""`oncoserve serve`."""

import argparse
import logging
import os
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING

from oncoserve.commands import Commands, positive
from oncoserve.errors import NotFoundError, OncoserveError

if TYPE_CHECKING:
    from service.settings import Settings

_DRAIN_SECONDS = 60

logger = logging.getLogger(__name__)


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="run the HTTP service")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument("--workers", type=positive, default=1, help="processes; default: 1")
    parser.add_argument(
        "--no-auth", action="store_true", help="ask for no key; for trying it out, on loopback only"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import logging.config
    import tempfile

    import uvicorn

    from service.observe.logs import LOG_CONFIG
    from service.settings import LOOPBACK_HOSTS, Settings
    from service.welcome import welcome

    if args.no_auth and args.host not in LOOPBACK_HOSTS:
        raise OncoserveError(f"--no-auth is for loopback only, and {args.host} is not.")
    logging.config.dictConfig(LOG_CONFIG)
    key = _prepare(Settings.from_environment(), no_auth=args.no_auth)
    if sys.stdout.isatty() and (key or args.no_auth):
        print(welcome(_url(args.host, args.port), key), flush=True)
    elif key:
        logger.info("`oncoserve keys show` prints the first key.")
    os.environ["WEB_CONCURRENCY"] = str(args.workers)
    with ExitStack() as cleanup:
        if args.workers > 1:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="oncoserve-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            "service.app:worker_with_no_auth" if args.no_auth else "service.app:worker",
            factory=True,
            host=args.host,
            port=args.port,
            workers=args.workers,
            log_config=LOG_CONFIG,
            access_log=False,  # It has whole URLs, and they carry sample ids.
            server_header=False,
            http="service.loans:LendingProtocol",
            ws="none",
            timeout_graceful_shutdown=_DRAIN_SECONDS,
            # A worker is slow to answer its supervisor while it imports, or parses a large body.
            timeout_worker_healthcheck=_DRAIN_SECONDS,
        )


def _prepare(settings: "Settings", *, no_auth: bool) -> str | None:
    """Gives the first key. Here a wrong setting is one message, and not one from every worker."""
    from oncoserve.registry import added_folders, starter_folders
    from service.access.keys import first_key
    from service.delivery.courier import configured_senders
    from service.log.bundles import added
    from service.log.database import database

    configured_senders(settings)
    with database(settings) as engine:
        with engine.connect() as connection:
            names = {name for name, _ in [*added(connection), *added_folders(settings.home)]}
        if unknown := set(settings.default_models) - names - set(starter_folders()):
            raise NotFoundError(f"ONCOSERVE_DEFAULT_MODELS names {min(unknown)}: no such model.")
        if no_auth:
            return None
        return first_key(engine, settings.home)


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
