"""Sets patients aside, selects on the others, and writes the lists with their record."""

import argparse
import json
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np

from oncoserve.errors import InputError
from training.cohort import Cohort, join_cohort
from training.cpus import usable_cpus
from training.matrix import open_matrix
from training.probe_lists import SELECTION_FILE
from training.select import filters
from training.select.filters import Lists
from training.select.settings import MIN_DIFFERENCE, GaSettings
from training.sheet import read_sheet
from training.splits import holdout
from training.store.whole import written_whole

PROBES_FILE, UNION_FILE = "probes.txt", "union.txt"
HISTORY_FILE, PLOT_FILE = "history.csv", "history.png"


def select_probes(args: argparse.Namespace) -> None:
    given = {field.name: getattr(args, field.name) for field in fields(GaSettings)}
    settings = GaSettings(**{name: value for name, value in given.items() if value is not None})
    args.out.mkdir(parents=True, exist_ok=True)
    everyone = _load(args)
    cohort = training_side(everyone, test_share=args.test_share, seed=args.seed)
    size = {"min_probes": args.min_probes or 0, "max_probes": args.max_probes}
    details: dict[str, object] = {"settings": size}
    if args.method == "ga":
        lists, details = _by_ga(cohort, settings, args)
    elif args.method == "anova":
        difference = MIN_DIFFERENCE if args.min_difference is None else args.min_difference
        details = {"settings": size | {"min_difference": difference}}
        lists = filters.by_anova(cohort, min_difference=difference, **size)
    elif args.method == "variance":
        lists = filters.by_variance(cohort, **size)
    else:
        lists = filters.at_random(cohort, seed=args.seed, **size)

    patients = {sample.patient for sample in cohort.samples}
    set_aside = {sample.patient for sample in everyone.samples} - patients
    record = {
        "method": args.method,
        "seed": args.seed,
        "probes": len(lists.probes),
        "union": len(lists.union),
        **details,
        "patients": sorted(patients),
        "patients_set_aside": sorted(set_aside),
    }
    _write(args.out, cohort, lists, record)
    print(
        f"{args.out / PROBES_FILE}: {len(lists.probes):,} probes by {args.method} "
        f"({UNION_FILE}: {len(lists.union):,}), from {len(patients):,} patients. "
        f"{len(set_aside):,} are set aside for testing."
    )


def training_side(cohort: Cohort, *, test_share: float, seed: int) -> Cohort:
    train = holdout(cohort.labels, cohort.patients, test_share=test_share, seed=seed).train
    if not 0 < len(train) < len(cohort.samples):
        raise InputError("There are too few patients to set some aside for testing.")
    return replace(cohort, rows=cohort.rows[train], samples=[cohort.samples[i] for i in train])


def _load(args: argparse.Namespace) -> Cohort:
    # Only ANOVA needs labels, so the default column may be absent.
    sheet = read_sheet(args.samples, label_column=None if args.label == "label" else args.label)
    if not any(row.label for row in sheet.values()):
        if args.method == "anova":
            raise InputError(f"{args.samples} has no labels. Name their column with --label.")
        sheet = {
            name: replace(row, label="normal" if row.is_normal else row.tissue or "tumour")
            for name, row in sheet.items()
        }
    matrix = open_matrix(args.betas, scale=args.scale)
    cohort = join_cohort(matrix, sheet, max_missing=args.max_missing)
    if not cohort.samples:
        raise InputError("Every sample was left out.")
    return cohort


def _by_ga(
    cohort: Cohort, settings: GaSettings, args: argparse.Namespace
) -> tuple[Lists, dict[str, object]]:
    # Dask, Numba and Matplotlib take seconds to import.
    from training.select import progress
    from training.select.nested import run_ga

    result = run_ga(
        cohort,
        settings,
        seed=args.seed,
        checkpoints=args.out / "checkpoints",
        scheduler=args.scheduler,
        n_workers=args.workers or usable_cpus(),
    )
    progress.write_history(args.out / HISTORY_FILE, result.types)
    progress.plot_history(args.out / PLOT_FILE, result.types)
    return Lists(result.common, result.union), {
        "settings": asdict(settings) | {"min_probes": settings.floor(result.n_candidates)},
        "candidates": result.n_candidates,
        "in_every_type": result.n_in_every_type,
        "types": {name: progress.summary(each) for name, each in result.types.items()},
    }


def _write(folder: Path, cohort: Cohort, lists: Lists, record: dict[str, object]) -> None:
    # No list may ever lie beside another run's record: its test patients would be the wrong ones.
    stale = [PROBES_FILE, UNION_FILE, *([HISTORY_FILE, PLOT_FILE] * (record["method"] != "ga"))]
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    probe_ids = np.array(cohort.matrix.probe_ids)
    for name, text in (
        (SELECTION_FILE, json.dumps(record, indent=1)),
        (UNION_FILE, "\n".join(probe_ids[lists.union])),
        (PROBES_FILE, "\n".join(probe_ids[lists.probes])),
    ):
        with written_whole(folder / name) as draft:
            draft.write_text(text + "\n", encoding="utf-8")
