"""The plots and sections that reports share."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import confusion_matrix

from training.report.page import Section

_COLOURS = [colormaps["tab20"](n) for n in (*range(0, 20, 2), *range(1, 20, 2))]


def plain(label: str) -> str:
    """Matplotlib would read a label with dollar signs as a formula."""
    return label.replace("$", r"\$")


def new_plot(
    x_label: str, y_label: str, *, size: tuple[float, float] = (8, 5)
) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    return figure, axes


def series_plot(
    series: Mapping[str, tuple[ArrayLike, ArrayLike]], x_label: str, y_label: str, style: str = "-"
) -> Figure:
    """`style` is a format string of Matplotlib's."""
    figure, axes = new_plot(x_label, y_label)
    lines = [
        axes.plot(x, y, style, color=_COLOURS[n % len(_COLOURS)], markersize=4)[0]
        for n, (x, y) in enumerate(series.values())
    ]
    figure.legend(lines, list(map(plain, series)), loc="outside right upper", fontsize="x-small")
    return figure


def confusion_section(
    truth: NDArray[np.int64], top: NDArray[np.intp], classes: Sequence[str]
) -> Section:
    counts = confusion_matrix(truth, top, labels=np.arange(len(classes)))
    side = 3.5 + 0.28 * len(classes)
    figure, axes = new_plot("top score", "true class", size=(side, side))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    labels = list(map(plain, classes))
    axes.set_xticks(range(len(classes)), labels, rotation=90)
    axes.set_yticks(range(len(classes)), labels)
    cells = np.argwhere(counts).tolist()
    for row, column in cells:
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", c=colour, size=8)
    return Section(
        key="confusion_matrix",
        title="Confusion matrix",
        text="Samples by true class and top score, called or not. The shade is the share of a row.",
        rows=[
            {"true": classes[row], "top": classes[column], "samples": int(counts[row, column])}
            for row, column in cells
        ],
        figure=figure,
        shows_rows=False,
    )


def left_out_section(left_out: Mapping[str, str]) -> Section:
    return Section(
        key="left_out",
        title="Samples left out",
        text="" if left_out else "None.",
        rows=[{"sample_id": sample_id, "why": why} for sample_id, why in left_out.items()],
    )
