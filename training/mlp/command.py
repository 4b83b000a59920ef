"""`oncoserve-train mlp`."""

import argparse

from oncoserve.commands import Commands, positive
from training.arguments import add_training_arguments


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("mlp", help="train the pan-cancer paper's network on betas")
    add_training_arguments(parser, repeats=5, splits="70/30")
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument(
        "--hidden",
        type=_widths,
        metavar="N,N",
        help="layer widths; default: 512 for two classes, else 256,128",
    )
    shape.add_argument(
        "--search", action="store_true", help="try the paper's 36 settings inside each fold"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from training.card import make_bundle
    from training.impute.choice import choose_imputer
    from training.job import deliver, prepare_job
    from training.method import Fold
    from training.mlp.network import Mlp, MlpSettings, fit_mlp
    from training.mlp.search import search
    from training.study import Study

    job = prepare_job(args)
    fit_imputer = choose_imputer(args.impute or "masking", job.annotation)
    given = MlpSettings(hidden=args.hidden, max_epochs=args.epochs)

    def fit(fold: Fold) -> Mlp:
        return fit_mlp(fold, search(fold, given) if args.search else given, fit_imputer(fold))

    study = Study(job.cohort, fit, job.plan)
    deliver(make_bundle(study, *study.run(), job.card)[0], args.out)


def _widths(text: str) -> tuple[int, ...]:
    return tuple(map(positive, text.replace("-", ",").split(",")))
