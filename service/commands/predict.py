"""`oncoserve predict`."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from oncoserve.commands import Commands, add_scale_option


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("predict", help="score files with no server and no log")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--model", metavar="NAME", help="default: every default model")
    parser.add_argument("--format", choices=["table", "json", "csv"], default="table")
    parser.add_argument("--sample-id", metavar="ID", help="for an input with one sample")
    parser.add_argument(
        "--assume-tumour", action="store_true", help="let a model for tumours call any sample"
    )
    add_scale_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from oncoserve.methylation.classifier import ProfileClassifier, ProfileRequest
    from oncoserve.registry import installed_bundles
    from oncoserve.streams import open_source
    from service.render import as_csv, as_json, as_table
    from service.settings import Settings

    settings = Settings.from_environment()
    bundles = installed_bundles(settings.home)
    classifier = ProfileClassifier(bundles.values(), defaults=settings.default_models)
    request = ProfileRequest(
        model=args.model,
        sample_id=args.sample_id,
        assume_tumour=args.assume_tumour,
        scale=args.scale,
    )
    with ExitStack() as files:
        sources = [files.enter_context(open_source(path)) for path in args.files]
        results = classifier.classify(sources, request)
    answers = [result.prediction.model_dump_json() for result in results]
    if args.format == "json":
        print(as_json(answers))
    else:
        sys.stdout.write((as_csv if args.format == "csv" else as_table)(answers))
