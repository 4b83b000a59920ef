"""`oncoserve models list`, `add` and `remove`."""

import argparse
from pathlib import Path

from oncoserve.commands import Commands


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("models", help="list, add or remove models")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    actions.add_parser("list", help="show the models that serve").set_defaults(run=run_list)
    add = actions.add_parser("add", help="check a trained bundle, and serve a copy")
    add.add_argument("folder", type=Path, metavar="DIR")
    add.set_defaults(run=run_add)
    remove = actions.add_parser("remove", help="stop serving a version; the one before returns")
    remove.add_argument("name", metavar="NAME")
    remove.add_argument("version", metavar="VERSION")
    remove.set_defaults(run=run_remove)


def run_list(args: argparse.Namespace) -> None:
    from service.catalogue import Catalogue
    from service.log.database import database
    from service.render import aligned
    from service.settings import Settings

    settings = Settings.from_environment()
    with database(settings) as engine:
        manifests = [b.manifest for b in Catalogue(engine, settings).models.bundles.values()]
    rows = [
        [m.name, m.version, m.kind, str(len(m.classes)), f"{m.metrics.accuracy:.1%}", m.description]
        for m in manifests
    ]
    header = ["name", "version", "kind", "classes", "held-out accuracy", "description"]
    print(aligned([header, *rows]), end="")


def run_add(args: argparse.Namespace) -> None:
    from oncoserve.bundles import read_bundle
    from oncoserve.installed import add_bundle
    from service.catalogue import check_runs
    from service.log.bundles import add_model, added, serving
    from service.log.database import database, writing
    from service.settings import Settings

    settings = Settings.from_environment()
    bundle = read_bundle(args.folder)
    check_runs(bundle)
    ref = bundle.ref
    with database(settings) as engine, writing(engine) as connection:
        add_model(connection, bundle)
        add_bundle(bundle, settings.home)
        is_served = serving(added(connection))[ref.name] == ref.sha256
    print(f"Added {ref.name} version {ref.version}.")
    if is_served:
        print("A running service takes it up within a few seconds.")
    else:
        print("A higher version is installed, so this one is not served.")


def run_remove(args: argparse.Namespace) -> None:
    import shutil

    from oncoserve.registry import added_folders
    from service.log.bundles import remove_model
    from service.log.database import database, writing
    from service.settings import Settings

    settings = Settings.from_environment()
    with database(settings) as engine, writing(engine) as connection:
        remove_model(connection, args.name, args.version)
    if folder := added_folders(settings.home).get((args.name, args.version)):
        shutil.rmtree(folder)
    print(f"Removed {args.name} version {args.version}. Its predictions still render.")
