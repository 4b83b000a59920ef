"""`oncoserve predict`."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from oncoserve.commands import Commands, add_scale_option

if TYPE_CHECKING:
    from oncoserve.bundles import Bundle
    from schemas.manifest import Manifest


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
    from oncoserve.graph import loading_ahead
    from oncoserve.registry import starter_folders

    folders = [folder for name, folder in starter_folders().items() if args.model in (None, name)]
    with loading_ahead(graph for folder in folders for graph in folder.glob("*.onnx")):
        _predict(args)


def _predict(args: argparse.Namespace) -> None:
    from oncoserve.limits import COHORT_LIMITS
    from oncoserve.sequences.sniff import holds_sequences
    from oncoserve.streams import open_source
    from schemas.prediction import Prediction
    from service.render import as_csv, as_json, as_table
    from service.settings import Settings

    settings = Settings.from_environment()
    predictions: list[Prediction] = []
    with ExitStack() as files:
        sources = [files.enter_context(open_source(path)) for path in args.files]
        sequences = [source for source in sources if holds_sequences(source)]
        profiles = [source for source in sources if source not in sequences]
        kinds = {"sequence" if source in sequences else "methylation" for source in sources}
        bundles = _bundles(settings.home, args.model, kinds)
        # Each kind of file pays only for its own libraries.
        if profiles:
            from oncoserve.methylation.classifier import ProfileClassifier, ProfileRequest

            request = ProfileRequest(
                model=args.model,
                sample_id=args.sample_id,
                assume_tumour=args.assume_tumour,
                scale=args.scale,
                limits=COHORT_LIMITS,
            )
            classifier = ProfileClassifier(bundles, defaults=settings.default_models)
            predictions += [result.prediction for result in classifier.classify(profiles, request)]
        if sequences:
            from oncoserve.sequences.classifier import SequenceClassifier

            results = SequenceClassifier(bundles, settings.home).classify(
                sequences, model=args.model, sample_id=args.sample_id, limits=COHORT_LIMITS
            )
            predictions += [result.prediction for result in results]
        if profiles and sequences:
            digests = [source.digest for source in sources]
            predictions.sort(key=lambda prediction: digests.index(prediction.input_digest))
    answers = [prediction.model_dump_json() for prediction in predictions]
    if args.format == "json":
        print(as_json(answers))
    else:
        sys.stdout.write((as_csv if args.format == "csv" else as_table)(answers))


def _bundles(home: Path, name: str | None, kinds: set[str]) -> "list[Bundle[Manifest]]":
    """Only the one that is named. If it can't score every file, all, for the error to list."""
    from oncoserve.installed import installed_bundles

    named = list(installed_bundles(home, only=name).values()) if name else []
    is_enough = {bundle.manifest.kind for bundle in named} == kinds
    return named if is_enough else list(installed_bundles(home).values())
