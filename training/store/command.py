"""`oncoserve-train import`."""

import argparse
from pathlib import Path

from oncoserve.commands import Commands, add_scale_option, positive
from oncoserve.errors import InputError


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("import", help="turn betas into a store that trainers read fast")
    parser.add_argument(
        "betas", type=Path, metavar="BETAS", help="a matrix, or a folder of per-sample files"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="STORE", help="a new folder")
    parser.add_argument(
        "--workers", type=positive, metavar="N", help="files read at once (default: one per CPU)"
    )
    add_scale_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from training.cpus import usable_cpus
    from training.store.layout import StoredMatrix, is_store, write_store
    from training.store.sources import cohort_options, read_cohort, warn_of_faults
    from training.store.whole import written_whole

    if is_store(args.betas):
        raise InputError(f"{args.betas} is a store already.")
    if args.out.is_file() or any(args.out.glob("*")):
        raise InputError(f"{args.out} exists. Remove it, or name another folder with --out.")
    with written_whole(args.out.resolve()) as draft:
        batches = read_cohort(
            args.betas,
            cohort_options(scale=args.scale),
            scratch=draft.parent,
            n_workers=args.workers or usable_cpus(),
        )
        write_store(draft, map(warn_of_faults, batches))
    store = StoredMatrix(args.out)
    print(f"{args.out}: {len(store.sample_ids):,} samples, {len(store.probe_ids):,} probes.")
