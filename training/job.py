"""One run of a methylation trainer, from its command line to its bundle."""

import argparse
import logging
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError

from oncoserve.bundles import MANIFEST_FILE, Bundle
from oncoserve.errors import InputError, quoted
from schemas.manifest import ModelName, ModelVersion
from schemas.methylation import MethylationManifest
from training.annotation import Annotation, read_annotation
from training.card import Card
from training.cohort import Cohort, join_cohort
from training.cpus import usable_cpus
from training.matrix import open_matrix
from training.probe_lists import Selection, read_probe_list, read_selection
from training.sheet import read_sheet
from training.study import Plan

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    cohort: Cohort
    plan: Plan
    card: Card
    annotation: Annotation


def prepare_job(args: argparse.Namespace) -> Job:
    """Checks all that can be checked before the slow part starts."""
    name = args.out.resolve().name
    version = args.version or datetime.now(UTC).strftime("%Y%m%d.%H%M%S")
    _check(ModelName, name, "--out names the model: use up to 64 letters, digits, '.', '_', '-'")
    _check(ModelVersion, version, "--version must be numbers and dots")
    args.out.mkdir(parents=True, exist_ok=True)
    device = prepare_torch(args.device)
    sheet = read_sheet(args.samples, label_column=args.label)
    annotation = read_annotation(args.annotation)
    arrays = {array: frozenset(read_probe_list(path)) for array, path in args.array}
    selection = read_selection(args.probes) if args.probes else None
    probes = selection.probe_ids if selection else None
    matrix = open_matrix(args.betas, probes=probes, scale=args.scale)
    if probes and len(matrix.probe_ids) < len(probes):
        logger.warning("The betas have %d of the %d probes.", len(matrix.probe_ids), len(probes))
    if not matrix.probe_ids:
        raise InputError(f"{args.betas} has none of the probes of {args.probes}.")
    cohort = join_cohort(matrix, sheet, max_missing=args.max_missing)
    plan = Plan(
        seed=args.seed,
        repeats=args.repeats,
        split_shares=args.split_shares,
        max_probes=args.max_probes or (len(probes) if probes else Plan.max_probes),
        precision=args.precision,
        device=device,
        used_patients=(selection and selection.patients) or frozenset(),
    )
    card = Card(
        name=name,
        version=version,
        data_name=args.data_name or args.betas.name,
        description=args.description,
        credit=args.credit,
        limitations=args.limitation + _selection_caveats(selection),
        arrays=arrays,
        genes=annotation.genes,
    )
    logger.info(
        "%d samples in %d classes, %d probes, on the %s.",
        *(len(cohort.samples), len(cohort.classes), len(matrix.probe_ids), device),
    )
    logger.info("Normal classes: %s.", ", ".join(cohort.normal_classes) or "none")
    return Job(cohort, plan, card, annotation)


def prepare_torch(device: str | None = None) -> str:
    if "OMP_NUM_THREADS" not in os.environ:
        # These networks are small: past a few threads, the threads only wait for each other.
        torch.set_num_threads(min(usable_cpus(), 4))
    # Decayed weights become denormal, which slows a CPU many times over.
    torch.set_flush_denormal(True)
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda needs a GPU, and a build of torch that can use it.")
    return device or ("cuda" if torch.cuda.is_available() else "cpu")


def deliver(bundle: Bundle[MethylationManifest], folder: Path) -> None:
    bundle.write(folder)
    manifest = bundle.manifest
    metrics, calls = manifest.metrics, manifest.call_metrics[0]
    precision = "" if calls.precision is None else f", and {calls.precision:.1%} of calls are right"
    print(
        f"Held out ({metrics.protocol}): accuracy {metrics.accuracy:.1%}, MCC {metrics.mcc:.3f}, "
        f"macro ROC AUC {metrics.roc_auc_macro:.3f}.\n"
        f"{calls.call_rate:.1%} of samples get a call{precision}.\n"
        + "".join(f"- {limitation}\n" for limitation in manifest.limitations)
        + f"The ONNX graph matches torch. The model card is {folder / MANIFEST_FILE}.\n"
        f"Done. To serve it: oncoserve models add {folder}"
    )


def _check(kind: Any, value: str, rule: str) -> None:
    try:
        TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{rule}; got {quoted(value)}.") from error


def _selection_caveats(selection: Selection | None) -> list[str]:
    if selection is None or selection.patients is not None:
        return []
    return ["Its probes came from a list. If these samples chose them, the figures are optimistic."]
