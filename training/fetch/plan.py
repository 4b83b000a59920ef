"""What a source offers, and the steps that every fetch then takes."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from training.fetch.download import Download, describe, download_all
from training.fetch.sheet import Row, write_sheet
from training.fetch.web import FetchError, Web

BETAS_FOLDER, SHEET_FILE = "betas", "samples.csv"

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plan:
    betas: Sequence[Download]
    metadata: Sequence[Download] = ()
    # Given the cohort's folder, since some sources name their samples only inside the files.
    rows: Callable[[Path], Sequence[Row]]


def carry_out(plan: Plan, web: Web, out: Path, *, n_jobs: int, is_dry_run: bool) -> None:
    """The sheet comes last, so a new folder that has one is complete."""
    print(describe(plan.betas, out / BETAS_FOLDER), flush=True)
    if is_dry_run:
        return
    if plan.metadata:
        download_all(web, plan.metadata, out, n_jobs=n_jobs)
    download_all(web, plan.betas, out / BETAS_FOLDER, n_jobs=n_jobs)
    rows = plan.rows(out)
    if not rows:
        raise FetchError("No sample of the download is described by the metadata and wanted.")
    write_sheet(out / SHEET_FILE, rows)
    names = {download.name for download in plan.betas}
    if others := [f for f in (out / BETAS_FOLDER).glob("[!.]*") if f.name not in names]:
        logger.warning(
            "Not of this fetch, nor in its sheet: %d, such as %s.", len(others), others[0]
        )
    labels = Counter(row["label"] for row in rows).most_common(40)
    print(f"{out / SHEET_FILE}: {', '.join(f'{count} {label!r}' for label, count in labels)}.")
