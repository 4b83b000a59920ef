"""`oncoserve-train select`."""

import argparse
import re

from oncoserve.commands import Commands, positive
from oncoserve.errors import InputError
from training.arguments import add_cohort_arguments
from training.select.settings import MAX_PROBES, MIN_DIFFERENCE, GaSettings

_GA_OPTIONS = {
    "generations": "of the outer GA",
    "inner_generations": "of the inner GA",
    "population": "of the outer GA",
    "repeats": "searches per cancer type; the fittest is kept",
    "candidates": "search only this many of the most variable probes",
}


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("select", help="pick probes, and set test patients aside")
    add_cohort_arguments(parser)
    parser.add_argument(
        "--method",
        choices=["ga", "anova", "variance", "random"],
        help="default: variance, unless an option of ga or anova is given",
    )
    parser.add_argument(
        "--test-share", type=_share, default=0.3, metavar="SHARE", help="of patients (default: 0.3)"
    )
    parser.add_argument(
        "--max-missing", type=_share, metavar="SHARE", help="leave out samples that lack more"
    )
    parser.add_argument(
        "--min-probes", type=positive, metavar="N", help="default for ga: a tenth of the candidates"
    )

    ga = parser.add_argument_group("ga")
    for name, what in _GA_OPTIONS.items():
        help_text = f"{what} (default: {getattr(GaSettings, name):,})"
        ga.add_argument(f"--{name.replace('_', '-')}", type=positive, metavar="N", help=help_text)
    where = ga.add_mutually_exclusive_group()
    where.add_argument("--workers", type=positive, metavar="N", help="default: one per CPU")
    where.add_argument(
        "--scheduler", type=_address, metavar="ADDRESS", help="a Dask cluster: tcp://HOST:8786"
    )

    others = parser.add_argument_group("anova, variance and random")
    others.add_argument(
        "--max-probes", type=positive, metavar="N", help=f"default: {MAX_PROBES:,} at most"
    )
    others.add_argument(
        "--min-difference",
        type=_share,
        metavar="BETA",
        help=f"between two classes' means, for anova (default: {MIN_DIFFERENCE})",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from training.select.run import select_probes

    args.method = args.method or _implied_method(args)
    if args.method == "ga" and args.max_probes:
        raise InputError("The GA finds its own size. --candidates bounds it; --max-probes can't.")
    select_probes(args)


def _implied_method(args: argparse.Namespace) -> str:
    """The default has the best held-out MCC in benchmarks/selection_quality.py."""
    if any(getattr(args, name) for name in (*_GA_OPTIONS, "workers", "scheduler")):
        return "ga"
    return "variance" if args.min_difference is None else "anova"


def _address(text: str) -> str:
    if not re.fullmatch(r"((tcp|tls)://)?[^/ ]+:[0-9]{1,5}", text):
        raise argparse.ArgumentTypeError("must be like tcp://HOST:8786")
    return text


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return float(text)
