"""`oncoserve-train select`."""

import argparse
from pathlib import Path

from oncoserve.commands import Commands, add_scale_option, positive
from training.select.settings import GaSettings

_GA_OPTIONS = {
    "generations": "of the outer GA",
    "inner_generations": "of the inner GA",
    "population": "of the outer GA",
    "repeats": "searches per cancer type; the fittest is kept",
    "candidates": "search only this many of the most variable probes",
}


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("select", help="pick probes, and set test patients aside")
    parser.add_argument("betas", type=Path, metavar="BETAS", help="a matrix, folder or store")
    parser.add_argument("samples", type=Path, metavar="SAMPLES", help="the sample sheet")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--method", choices=["ga", "anova", "variance", "random"], default="ga")
    parser.add_argument("--label", metavar="COLUMN", help="default: label")
    parser.add_argument("--seed", type=_seed, default=0, metavar="N")
    parser.add_argument(
        "--test-share", type=_share, default=0.3, metavar="SHARE", help="of patients (default: 0.3)"
    )
    parser.add_argument(
        "--max-missing", type=_share, metavar="SHARE", help="leave out samples that lack more"
    )
    add_scale_option(parser)

    ga = parser.add_argument_group("ga")
    for name, what in _GA_OPTIONS.items():
        help_text = f"{what} (default: {getattr(GaSettings, name):,})"
        ga.add_argument(f"--{name.replace('_', '-')}", type=positive, metavar="N", help=help_text)
    ga.add_argument(
        "--min-probes", type=positive, metavar="N", help="default: a tenth of the candidates"
    )
    where = ga.add_mutually_exclusive_group()
    where.add_argument("--workers", type=positive, metavar="N", help="default: one per CPU")
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask cluster: tcp://HOST:8786")

    others = parser.add_argument_group("anova, variance and random")
    others.add_argument(
        "--max-probes", type=positive, default=10_000, metavar="N", help="default: 10,000"
    )
    others.add_argument(
        "--min-difference",
        type=_share,
        default=0.15,
        metavar="BETA",
        help="between two classes' means, for anova (default: 0.15)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from training.select.run import select_probes

    select_probes(args)


def _seed(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError("must be 0 or more")
    return int(text)


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return float(text)
