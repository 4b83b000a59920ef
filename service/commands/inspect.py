"""`oncoserve inspect`."""

import argparse
import json
from math import isnan
from pathlib import Path

from oncoserve.commands import Commands, add_scale_option

_N_VALUES = 5


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("inspect", help="show what is read from a methylation file")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--format", choices=["table", "json"], default="table")
    add_scale_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from oncoserve.limits import COHORT_LIMITS, Budget
    from oncoserve.profiles.options import ReadOptions
    from oncoserve.profiles.probes import array_type
    from oncoserve.profiles.profiles import joined
    from oncoserve.profiles.read import read_files
    from oncoserve.sample_ids import check_distinct
    from oncoserve.streams import open_source
    from service.render import aligned

    options = ReadOptions(scale=args.scale, budget=Budget(COHORT_LIMITS))
    with open_source(args.file) as source:
        profiles = joined(list(read_files(source, options)))
    sample_ids = profiles.sample_ids
    check_distinct(sample_ids)
    origin, first_probes = profiles.origin, profiles.probe_ids[:_N_VALUES]
    summary = {
        "layout": origin.layout,
        "array_type": array_type(origin.n_cpgs),
        "scale": origin.scale,
        "n_samples": len(sample_ids),
        "n_probes": len(profiles.probe_ids),
        "ignored": origin.ignored,
    }
    n_missing = np.isnan(profiles.betas).sum(axis=1).tolist()
    values = [
        [None if isnan(beta) else round(beta, 6) for beta in betas]
        for betas in profiles.betas[:, :_N_VALUES].tolist()
    ]
    notes = [[f] if f else n for f, n in zip(profiles.faults, profiles.notes, strict=True)]
    rows = list(zip(sample_ids, n_missing, values, notes, strict=True))
    if args.format == "json":
        samples = [
            {
                "sample_id": sample_id,
                "n_missing": missing,
                "first_values": dict(zip(first_probes, betas, strict=True)),
                "notes": said,
            }
            for sample_id, missing, betas, said in rows
        ]
        print(json.dumps({**summary, "samples": samples}, indent=1, ensure_ascii=False))
        return
    summary["ignored"] = "; ".join(origin.ignored)
    print(aligned([[name, str(value or "-")] for name, value in summary.items()]))
    table = [
        [str(sample_id), str(missing), *("NA" if b is None else str(b) for b in betas), " ".join(s)]
        for sample_id, missing, betas, s in rows
    ]
    print(aligned([["sample", "missing", *first_probes, "notes"], *table]), end="")
