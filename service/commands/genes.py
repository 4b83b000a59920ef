"""`oncoserve genes list`, `fetch` and `add`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oncoserve.commands import Commands
from oncoserve.errors import InputError, OncoserveError

if TYPE_CHECKING:
    from schemas.sequence import Reference

EFETCH_URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils/efetch.fcgi"
_TIMEOUT_SECONDS = 60


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("genes", help="list, fetch or add reference sequences")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    actions.add_parser("list", help="show the genes").set_defaults(run=run_list)
    fetch = actions.add_parser("fetch", help="download the ten panel genes from NCBI")
    fetch.add_argument("--url", default=EFETCH_URL, help="of EFetch; default: %(default)s")
    fetch.add_argument("--email", help="a contact address for NCBI; default: none is sent")
    fetch.set_defaults(run=run_fetch)
    add = actions.add_parser("add", help="install CDSs from FASTA, or transcripts from GenBank")
    add.add_argument("file", type=Path, metavar="FASTA")
    add.add_argument("--replace", action="store_true", help="allow a gene's sequence to change")
    add.set_defaults(run=run_add)


def run_list(args: argparse.Namespace) -> None:
    from oncoserve.home import home_from_environment
    from oncoserve.sequences.panel import PANEL
    from oncoserve.sequences.references import GeneFolder
    from service.render import aligned

    installed = GeneFolder(home_from_environment()).load()
    rows = [["gene", "status", "transcript", "bases", "exons", "source"]]
    for gene in dict.fromkeys([*PANEL, *installed]):
        if found := installed.get(gene):
            exons = "unknown" if found.junctions is None else "known"
            rows.append(
                [
                    gene,
                    "installed",
                    found.transcript or "-",
                    str(len(found.cds)),
                    exons,
                    found.source,
                ]
            )
        else:
            rows.append([gene, "missing", *map(str, PANEL[gene]), "-", "-"])
    print(aligned(rows), end="")


def run_add(args: argparse.Namespace) -> None:
    from oncoserve.sequences.reference_files import read_references

    _install(read_references(args.file), replace=args.replace)


def run_fetch(args: argparse.Namespace) -> None:
    from http.client import HTTPException
    from urllib.parse import urlencode, urlsplit
    from urllib.request import urlopen

    from oncoserve.sequences.panel import PANEL
    from oncoserve.sequences.records import MAX_TEXT
    from oncoserve.sequences.reference_files import parse_references

    # One request for all ten stays within NCBI's three a second.
    wanted = {(gene, entry.accession) for gene, entry in PANEL.items()}
    query = {
        "db": "nuccore",
        "id": ",".join(entry.accession for entry in PANEL.values()),
        "rettype": "gb",
        "retmode": "text",
        "tool": "oncoserve",
    } | ({"email": args.email} if args.email else {})
    try:
        with urlopen(f"{args.url}?{urlencode(query)}", timeout=_TIMEOUT_SECONDS) as response:
            text = response.read(MAX_TEXT).decode(errors="replace")
        references = parse_references(text, source=f"fetched from {urlsplit(args.url).hostname}")
        if differences := wanted ^ {(found.gene, str(found.transcript)) for found in references}:
            names = ", ".join(" ".join(pair) for pair in sorted(differences))
            raise InputError(f"These were not sent, or not asked for: {names}.")
    except (OSError, HTTPException, ValueError, InputError) as error:
        raise OncoserveError(
            f"Nothing was installed from {args.url} ({error}). Try again, or install from a file "
            "with `oncoserve genes add`."
        ) from error
    _install(references, replace=True)


def _install(references: Sequence["Reference"], *, replace: bool) -> None:
    from oncoserve.home import home_from_environment
    from oncoserve.sequences.references import GeneFolder

    outcomes = GeneFolder(home_from_environment()).install(references, replace=replace)
    for reference, outcome in zip(references, outcomes, strict=True):
        print(f"{reference.gene}: {outcome} ({len(reference.cds):,} bases)")
