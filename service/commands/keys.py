"""`oncoserve keys create`, `list`, `revoke` and `show`."""

import argparse
import sys

from oncoserve.commands import Commands
from oncoserve.errors import NotFoundError

SCOPES = ("submit", "read", "read-all", "admin")


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("keys", help="create, list or revoke API keys")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    create = actions.add_parser("create", help="print a new key for a client")
    create.add_argument("client", metavar="NAME")
    create.add_argument(
        "--scope",
        dest="scopes",
        choices=SCOPES,
        nargs="+",
        action="extend",
        help="default: submit, and read the client's own predictions",
    )
    create.set_defaults(run=run_create)
    actions.add_parser("list", help="show the clients and their keys").set_defaults(run=run_list)
    revoke = actions.add_parser("revoke", help="end a client's keys, at once")
    revoke.add_argument("client", metavar="NAME")
    revoke.add_argument("--id", help="only this key, as `list` names it")
    revoke.set_defaults(run=run_revoke)
    show = actions.add_parser("show", help="print the key that the first start made")
    show.add_argument(
        "--url", default="http://127.0.0.1:8000", help="for the link that a terminal is given"
    )
    show.set_defaults(run=run_show)


def run_create(args: argparse.Namespace) -> None:
    from service.access.keys import create_key
    from service.log.database import database, writing

    with database() as engine, writing(engine) as connection:
        key = create_key(connection, args.client, args.scopes or ["submit", "read"])
    print(key)


def run_list(args: argparse.Namespace) -> None:
    from service.access.keys import ID_LENGTH, list_keys
    from service.log.database import database
    from service.render import aligned

    rows = [["client", "id", "scopes", "created", "revoked"]]
    with database() as engine, engine.connect() as connection:
        for key in list_keys(connection):
            times = [f"{t:%Y-%m-%dT%H:%MZ}" if t else "-" for t in (key.created_at, key.revoked_at)]
            rows.append([key.client, key.sha256[:ID_LENGTH], key.scopes, *times])
    print(aligned(rows), end="")


def run_revoke(args: argparse.Namespace) -> None:
    from service.access.keys import revoke_keys
    from service.log.database import database, writing

    with database() as engine, writing(engine) as connection:
        n_revoked = revoke_keys(connection, args.client, args.id)
    print(f"Keys revoked: {n_revoked}.")


def run_show(args: argparse.Namespace) -> None:
    from service.access.keys import first_key
    from service.log.database import database
    from service.settings import Settings
    from service.welcome import welcome

    settings = Settings.from_environment()
    with database(settings) as engine:
        key = first_key(engine, settings.home)
    if key is None:
        raise NotFoundError(
            f"The first key is revoked, or is not in {settings.home}. For another, run "
            "`oncoserve keys create admin --scope admin`."
        )
    print(key)
    if sys.stdout.isatty():
        print(welcome(args.url, key))
