"""`oncoserve predict`."""

import argparse
import atexit
import gc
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
    # Most of a small job is imports. Python would search them for garbage, on the way and at exit.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        _predict(args)
    finally:
        gc.set_threshold(*thresholds)


def _predict(args: argparse.Namespace) -> None:
    from oncoserve.limits import COHORT_LIMITS
    from oncoserve.registry import installed_bundles
    from oncoserve.sequences.sniff import holds_sequences
    from oncoserve.streams import open_source
    from schemas.prediction import Prediction
    from service.render import as_csv, as_json, as_table
    from service.settings import Settings

    settings = Settings.from_environment()
    bundles = installed_bundles(settings.home).values()
    predictions: list[Prediction] = []
    with ExitStack() as files:
        sources = [files.enter_context(open_source(path)) for path in args.files]
        sequences = [source for source in sources if holds_sequences(source)]
        profiles = [source for source in sources if source not in sequences]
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
            asked = [
                b
                for b in bundles
                if b.manifest.name == args.model and b.manifest.kind == "methylation"
            ]
            classifier = ProfileClassifier(asked or bundles, defaults=settings.default_models)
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
