"""The options that the methylation trainers share."""

import argparse
from pathlib import Path

from oncoserve.commands import add_scale_option, positive


def add_cohort_arguments(parser: argparse.ArgumentParser, default_out: Path | None = None) -> None:
    parser.add_argument("betas", type=Path, metavar="BETAS", help="a matrix, or a cohort store")
    parser.add_argument("samples", type=Path, metavar="SAMPLES", help="the sample sheet")
    parser.add_argument("--label", default="label", metavar="COLUMN", help="default: %(default)s")
    parser.add_argument(
        "--out", type=Path, required=default_out is None, default=default_out, metavar="DIR"
    )
    parser.add_argument("--seed", type=_seed, default=0, help="default: %(default)s")
    add_scale_option(parser)


def add_training_arguments(parser: argparse.ArgumentParser, *, repeats: int, splits: str) -> None:
    add_cohort_arguments(parser)
    parser.set_defaults(split_shares=splits)
    add = parser.add_argument
    add("--probes", type=Path, metavar="FILE", help="use these probes and no others")
    add("--max-probes", type=positive, metavar="N", help="pick this many; default: 1000")
    add(
        "--repeats",
        type=positive,
        nargs="?",
        const=repeats,
        metavar="N",
        help=f"test on the paper's {repeats} random {splits} splits, or N, and not on 5 folds",
    )
    add("--precision", type=_share, default=0.99, help="of calls; default: %(default)s")
    add("--max-missing", type=_share, metavar="SHARE", help="default: 0.1 on 27K, else 0.2")
    add(
        "--impute",
        choices=["masking", "mean", "regression", "dbn"],
        help="how gaps are handled; default: masking, which trains with random gaps",
    )
    add(
        "--annotation",
        type=Path,
        metavar="FILE",
        help="Parquet with probe_id, and gene_symbol or top_genomic_seq (for --impute dbn)",
    )
    add("--epochs", type=positive, default=200, help="at most; default: %(default)s")
    add("--device", choices=["cpu", "cuda"], help="default: cuda if there is a GPU")
    add("--version", help="numbers and dots; default: the date and time")
    add = parser.add_argument_group("for the model card").add_argument
    add("--description", metavar="TEXT", help="what the model tells, in a line")
    add("--data-name", metavar="TEXT", help="the cohort's name; default: that of BETAS")
    add("--credit", metavar="TEXT", help="where the samples came from")
    add("--limitation", action="append", default=[], metavar="TEXT", help="what it can't do")
    add(
        "--array",
        type=_array,
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="an array's list of probes: the card says how many of the model's it has",
    )


def _array(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not (name and file):
        raise argparse.ArgumentTypeError("must be NAME=FILE")
    return name, Path(file)


def _share(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError("must lie between 0 and 1")
    return float(text)


def _seed(text: str) -> int:
    if not 0 <= int(text) < 2**31:
        raise argparse.ArgumentTypeError("must be a whole number, 0 or more")
    return int(text)
