"""`oncoserve deliveries list` and `resend`."""

import argparse

from oncoserve.commands import Commands, positive


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("deliveries", help="list or resend results in the outbox")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    show = actions.add_parser("list", help="show what is pending or has failed, newest first")
    show.add_argument("--state", choices=["pending", "failed", "delivered"])
    show.add_argument("--limit", type=positive, default=100, help="default: %(default)s")
    show.set_defaults(run=run_list)
    resend = actions.add_parser("resend", help="queue every failure again, or one prediction")
    resend.add_argument("prediction_id", nargs="?", metavar="PREDICTION_ID")
    resend.set_defaults(run=run_resend)


def run_list(args: argparse.Namespace) -> None:
    from service.delivery.outbox import list_deliveries
    from service.log.database import database
    from service.render import aligned

    with database() as engine, engine.connect() as connection:
        found = list_deliveries(connection, args.state, args.limit)
    rows = [
        [d.prediction_id, d.destination, d.state, str(d.attempts), d.last_error or "-"]
        for d in found
    ]
    print(aligned([["prediction", "destination", "state", "attempts", "error"], *rows]), end="")


def run_resend(args: argparse.Namespace) -> None:
    from service.delivery.outbox import resend
    from service.log.database import database, writing

    with database() as engine, writing(engine) as connection:
        n_queued = resend(connection, args.prediction_id)
    print(f"Deliveries queued: {n_queued}.")
