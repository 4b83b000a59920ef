"""`oncoserve models list` and `add`."""

import argparse
from pathlib import Path

from oncoserve.commands import Commands


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("models", help="list the models, or add one")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    actions.add_parser("list", help="show the installed models").set_defaults(run=run_list)
    add = actions.add_parser("add", help="check a trained bundle and install a copy")
    add.add_argument("folder", type=Path, metavar="DIR")
    add.set_defaults(run=run_add)


def run_list(args: argparse.Namespace) -> None:
    from oncoserve.registry import installed_bundles
    from service.render import aligned
    from service.settings import Settings

    manifests = [b.manifest for b in installed_bundles(Settings.from_environment().home).values()]
    rows = [
        [m.name, m.version, m.kind, str(len(m.classes)), f"{m.metrics.accuracy:.1%}", m.description]
        for m in manifests
    ]
    header = ["name", "version", "kind", "classes", "held-out accuracy", "description"]
    print(aligned([header, *rows]), end="")


def run_add(args: argparse.Namespace) -> None:
    from oncoserve.bundles import Bundle, read_bundle
    from oncoserve.methylation.model import MethylationModel
    from oncoserve.registry import add_bundle, installed_bundles
    from schemas.methylation import MethylationManifest
    from service.settings import Settings

    home = Settings.from_environment().home
    bundle = read_bundle(args.folder)
    if isinstance(manifest := bundle.manifest, MethylationManifest):
        MethylationModel(Bundle(manifest, bundle.files))  # Refuses a graph that does not run.
    add_bundle(bundle, home)
    print(f"Added {manifest.name} version {manifest.version}.")
    serving = installed_bundles(home).get(manifest.name)
    if serving is None or serving.ref != bundle.ref:
        print("A higher version is installed, so this one will not be served.")
    else:
        print("A running service loads it at its next start.")
