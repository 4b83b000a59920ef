"""`oncoserve-train evaluate`."""

import argparse
from pathlib import Path

from oncoserve.commands import Commands
from training.arguments import add_cohort_arguments


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("evaluate", help="validate a model on your own labelled samples")
    parser.add_argument("model", metavar="MODEL", help="an installed model, or a bundle's folder")
    add_cohort_arguments(parser, default_out=Path("evaluation"))
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from training.evaluate.report import write_evaluation
    from training.evaluate.trial import find_model, run_trial
    from training.matrix import open_matrix
    from training.sheet import read_sheet

    model = find_model(args.model)
    sheet = read_sheet(args.samples, label_column=args.label)
    args.out.mkdir(parents=True, exist_ok=True)
    matrix = open_matrix(args.betas, probes=model.manifest.probes, scale=args.scale)
    print(write_evaluation(run_trial(model, matrix, sheet, seed=args.seed), args.out))
