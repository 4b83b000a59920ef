"""`oncoserve serve`."""

import argparse
import logging
import os

from oncoserve.commands import Commands, positive
from oncoserve.errors import OncoserveError

logger = logging.getLogger(__name__)


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="run the HTTP service")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument("--workers", type=positive, default=1, help="processes; default: 1")
    parser.add_argument(
        "--no-auth", action="store_true", help="ask for no key, and so listen on loopback only"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import uvicorn

    from service.log.database import open_database
    from service.settings import LOOPBACK_HOSTS, Settings

    if args.host not in LOOPBACK_HOSTS:
        if args.no_auth:
            raise OncoserveError(f"--no-auth is for loopback only, and {args.host} is not.")
        logger.warning("There are no API keys: whoever reaches this port can read the log.")
    os.environ["WEB_CONCURRENCY"] = str(args.workers)
    # Here a wrong URL is one clear message, and not a traceback from every worker.
    open_database(Settings.from_environment()).dispose()
    uvicorn.run(
        "service.app:create_app",
        factory=True,
        host=args.host,
        port=args.port,
        workers=args.workers,
        access_log=False,  # URLs carry sample ids.
    )
