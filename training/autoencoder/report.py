"""The paper's tables and figures, for one trained autoencoder."""

from collections.abc import Mapping
from math import ceil, sqrt
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from training.autoencoder.network import AutoencoderClassifier
from training.autoencoder.stages import Stages
from training.cohort import Cohort
from training.report.figures import confusion_section, left_out_section, plain, series_plot
from training.report.page import Row, Section, share, write_report
from training.study import Fitted, Study

_MOST_MAPPED = 2000
_MAPS_PER_ROW = 6


def write_autoencoder_report(
    folder: Path,
    study: Study,
    final: Fitted,
    *,
    stages: Stages,
    top: NDArray[np.intp],
    comparison: Mapping[str, NDArray[np.intp]],
    sequences: Mapping[str, str],
) -> Path:
    """`top` is the class with the top score for each of `study.tested`.

    `comparison` holds the same for other choices of stages.
    """
    cohort, rows, network = study.cohort, study.tested, final.classifier
    assert isinstance(network, AutoencoderClassifier)
    betas = cohort.betas(final.columns)
    probes = [cohort.matrix.probe_ids[column] for column in final.columns]
    facts = {
        "method": network.description,
        "stages": stages.description,
        "protocol": study.plan.protocol,
        "samples": len(cohort.samples),
        "probes": len(probes),
        "probes_with_no_sequence": (
            sum(probe not in sequences for probe in probes) if stages.impute == "dbn" else None
        ),
        "pls_components": network.front.n_pls_components,
    }
    tissues = np.array([cohort.samples[row].tissue or "" for row in rows])
    parts = {"all": tissues == tissues} | {t: tissues == t for t in sorted(set(tissues) - {""})}
    sections = [
        Section(
            key="per_tissue",
            title="Overall and per tissue",
            text="Held-out samples of all splits, by top score. Class accuracy needs the exact "
            "class. The others are the paper's: a tumour is positive, and a normal negative.",
            rows=[{"tissue": str(t), **figures(cohort, rows[p], top[p])} for t, p in parts.items()],
        ),
        confusion_section(cohort.labels[rows], top, cohort.classes),
        Section(
            key="stage_comparison",
            title="What each stage adds",
            text="On the same splits." if comparison else "Train with --compare-stages to see it.",
            rows=[{"stages": name, **figures(cohort, rows, t)} for name, t in comparison.items()],
        ),
        Section(
            key="heat_maps",
            title="Methylation heat maps",
            text="Each class's mean betas. A probe has the same place in every map.",
            figure=_heat_maps(cohort, betas),
        ),
        Section(
            key="code_map",
            title="Map of the codes",
            text="t-SNE of the reference samples. They trained the model, so their classes lie "
            "further apart than new samples would.",
            figure=_code_map(network.retrieval.codes, cohort, study.plan.seed),
        ),
        left_out_section(cohort.left_out),
    ]
    return write_report(folder, "Deep autoencoder: training report", facts, sections)


def figures(cohort: Cohort, rows: NDArray[np.intp], top: NDArray[np.intp]) -> Row:
    """The paper's SE, SP, ACC and MCC. A figure that these samples can't give is None."""
    is_tumour = ~cohort.is_normal[rows]
    says_tumour = ~np.isin(cohort.classes, cohort.normal_classes)[top]
    tn, fp, fn, tp = np.bincount(2 * is_tumour + says_tumour, minlength=4).tolist()
    return {
        "samples": len(rows),
        "class_accuracy": share(np.sum(top == cohort.labels[rows]), len(rows)),
        "sensitivity": share(tp, tp + fn),
        "specificity": share(tn, tn + fp),
        "accuracy": share(tp + tn, len(rows)),
        "mcc": share(tp * tn - fp * fn, sqrt((tp + fn) * (tn + fp) * (tp + fp) * (tn + fn))),
    }


def _heat_maps(cohort: Cohort, betas: NDArray[np.float32]) -> Figure:
    n_classes, side = len(cohort.classes), ceil(sqrt(betas.shape[1]))
    n_columns, n_rows = min(n_classes, _MAPS_PER_ROW), ceil(n_classes / _MAPS_PER_ROW)
    figure = Figure(figsize=(1.5 * n_columns + 1, 1.7 * n_rows), layout="constrained")
    for number, name in enumerate(cohort.classes):
        means = torch.from_numpy(betas[cohort.labels == number]).nanmean(dim=0).numpy()
        grid = np.pad(means, (0, side**2 - len(means)), constant_values=np.nan)
        axes = figure.add_subplot(n_rows, n_columns, number + 1)
        image = axes.imshow(grid.reshape(side, side), vmin=0, vmax=1)
        axes.set_title(plain(name), size=9)
        axes.set_axis_off()
    figure.colorbar(image, ax=figure.axes, label="beta")
    return figure


def _code_map(codes: torch.Tensor, cohort: Cohort, seed: int) -> Figure:
    step = ceil(len(codes) / _MOST_MAPPED)
    points, labels = codes[::step].cpu().numpy(), cohort.labels[::step]
    tsne = TSNE(perplexity=min(30, len(points) / 3), init="random", max_iter=500, random_state=seed)
    places = tsne.fit_transform(points)
    series = {name: tuple(places[labels == n].T) for n, name in enumerate(cohort.classes)}
    return series_plot(series, "t-SNE 1", "t-SNE 2", "o")
