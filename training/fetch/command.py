"""`oncoserve-train fetch`."""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from oncoserve.commands import Commands, positive
from oncoserve.errors import InputError
from training.fetch.tcga import PRESETS, USUAL_TYPES, Query, project_id

if TYPE_CHECKING:
    from training.fetch.plan import Plan
    from training.fetch.web import Web

_SOURCES = {
    "gdc": ("https://api.gdc.cancer.gov", "a file per sample from the GDC"),
    "xena": ("https://tcga-xena-hub.s3.us-east-1.amazonaws.com", "a matrix per TCGA study"),
    "pancanatlas": (
        "https://tcga-pancan-atlas-hub.s3.us-east-1.amazonaws.com",
        "one 450K matrix of all TCGA, from Xena",
    ),
    "geo": ("https://ftp.ncbi.nlm.nih.gov", "a GEO series"),
}


def add_parser(commands: Commands) -> None:
    fetch = commands.add_parser("fetch", help="download a public cohort and write its sheet")
    sources = fetch.add_subparsers(required=True, metavar="SOURCE")
    for source, (url, what) in _SOURCES.items():
        parser = sources.add_parser(source, help=what)
        parser.set_defaults(run=run, source=source)
        if source == "geo":
            _add_series_options(parser)
        else:
            _add_query_options(parser, is_required=source != "pancanatlas")
        _add_transfer_options(parser, url)


def _add_query_options(parser: argparse.ArgumentParser, *, is_required: bool) -> None:
    which = parser.add_mutually_exclusive_group(required=is_required)
    which.add_argument("--preset", choices=PRESETS)
    which.add_argument("--project", nargs="+", action="extend", help="such as BRCA or TARGET-AML")
    parser.add_argument(
        "--platform",
        type=str.lower,
        choices=["27k", "450k", "epic", "epicv2"],
        help="default: 450k",
    )
    parser.add_argument(
        "--sample-type",
        nargs="+",
        action="extend",
        metavar="TYPE",
        help=f"default: {', '.join(USUAL_TYPES)}",
    )


def _add_series_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("accession", type=_accession, metavar="GSE")
    parser.add_argument("--platform", type=str.upper, metavar="GPL", help="if it has several")
    parser.add_argument("--supplement", metavar="FILE", help="if the series matrix has no table")
    parser.add_argument(
        "--label", default="source", metavar="FIELD", help="title, source or a characteristic"
    )
    parser.add_argument("--patient", metavar="FIELD", help="default: one such as 'patient id'")
    parser.add_argument(
        "--normal", nargs="+", default=[], metavar="LABEL", help="the labels that are no tumours"
    )


def _add_transfer_options(parser: argparse.ArgumentParser, url: str) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--dry-run", action="store_true", help="show the size, and stop")
    parser.add_argument("--url", default=url, help="a mirror (default: %(default)s)")
    for name, kind, default, what in (
        ("--jobs", positive, 4, "files at once"),
        ("--retries", positive, 8, "in a row that get no further"),
        ("--timeout", _seconds, 60, "seconds of silence before a retry"),
        ("--backoff", _seconds, 2, "seconds of the first wait, at most; it then doubles"),
    ):
        help_text = f"{what} (default: {default})"
        parser.add_argument(name, type=kind, default=default, metavar="N", help=help_text)


def run(args: argparse.Namespace) -> None:
    import httpx
    from filelock import FileLock, Timeout

    from training.fetch.plan import carry_out
    from training.fetch.web import Web

    args.out.mkdir(parents=True, exist_ok=True)
    try:
        with (
            FileLock(args.out / ".lock", timeout=0),
            httpx.Client(timeout=args.timeout, follow_redirects=True) as client,
        ):
            web = Web(client, n_retries=args.retries, backoff=args.backoff)
            carry_out(_plan(web, args), web, args.out, n_jobs=args.jobs, is_dry_run=args.dry_run)
    except Timeout as error:
        raise InputError(f"Another fetch is writing to {args.out}.") from error


def _plan(web: "Web", args: argparse.Namespace) -> "Plan":
    from training.fetch import gdc, geo, xena

    url = args.url.rstrip("/")
    if args.source == "geo":
        series = geo.Series(
            accession=args.accession,
            platform=args.platform,
            supplement=args.supplement,
            label=args.label,
            patient=args.patient,
            normal=args.normal,
        )
        return geo.plan_geo(web, url, series)
    query = PRESETS[args.preset or "tcga"]
    if args.project:
        query = Query(tuple(dict.fromkeys(map(project_id, args.project))))
    query = replace(
        query,
        platform=args.platform or query.platform,
        sample_types=tuple(args.sample_type or query.sample_types),
    )
    planners = {"gdc": gdc.plan_gdc, "xena": xena.plan_xena, "pancanatlas": xena.plan_atlas}
    return planners[args.source](web, url, query)


def _accession(text: str) -> str:
    if not re.fullmatch("GSE[0-9]+", text.upper()):
        raise argparse.ArgumentTypeError("must be a series, such as GSE90496")
    return text.upper()


def _seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError("must be a number of seconds above 0")
    return float(text)
