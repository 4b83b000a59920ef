"""`oncoserve erase`, `backup` and `restore`."""

import argparse
from pathlib import Path

from oncoserve.commands import Commands


def add_parser(commands: Commands) -> None:
    erase = commands.add_parser("erase", help="erase all that is stored of a sample")
    erase.add_argument("sample_id", metavar="SAMPLE_ID")
    erase.set_defaults(run=run_erase)
    backup = commands.add_parser("backup", help="copy the SQLite log, also while it is in use")
    backup.add_argument("file", type=Path, metavar="FILE", help="a new file")
    backup.set_defaults(run=run_backup)
    restore = commands.add_parser("restore", help="fill an empty SQLite log from a backup")
    restore.add_argument("file", type=Path, metavar="FILE")
    restore.set_defaults(run=run_restore)


def run_erase(args: argparse.Namespace) -> None:
    from service.log.database import database
    from service.log.erasure import erase_sample

    with database() as engine:
        print(f"Predictions erased: {erase_sample(engine, args.sample_id.strip())}.")


def run_backup(args: argparse.Namespace) -> None:
    from service.log.backup import back_up
    from service.log.database import database

    with database() as engine:
        n_copied = back_up(engine, args.file)
    print(f"Predictions backed up to {args.file}: {n_copied}.")


def run_restore(args: argparse.Namespace) -> None:
    from service.log.backup import restore
    from service.log.database import database

    with database() as engine:
        n_copied = restore(engine, args.file)
    print(f"Predictions restored: {n_copied}. Repeat any later erasure or revocation.")
