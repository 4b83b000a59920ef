"""A search's course: fitness and probes by generation, with 95% intervals over the repeats."""

import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy import special

from training.select.nested import TypeResult

_BEST, _MEAN, _PROBES = range(3)


def half_interval(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Half the width of Student's 95% interval for the mean of the last axis."""
    n = values.shape[-1]
    return np.asarray(special.stdtrit(n - 1, 0.975) * values.std(axis=-1, ddof=1) / np.sqrt(n))


def summary(result: TypeResult) -> dict[str, object]:
    """The paper gives its intervals as a share of the mean. One repeat has none."""
    figures: dict[str, object] = {"tumours": result.n_tumours, "probes": len(result.columns)}
    for name, column in (("fitness", _BEST), ("probes", _PROBES)):
        last = result.history[-1, :, column]
        has_interval = len(last) > 1 and last.mean() > 0
        figures[f"{name}_over_repeats"] = {
            "first_generation": round(result.history[0, :, column].mean(), 3),
            "last_generation": round(last.mean(), 3),
            "ci95_percent": round(100 * half_interval(last) / last.mean(), 2)
            if has_interval
            else None,
        }
    return figures


def write_history(path: Path, types: dict[str, TypeResult]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["type", "repeat", "generation", "best_fitness", "mean_fitness", "probes"])
        for name, result in types.items():
            for repeat, course in enumerate(result.history.transpose(1, 0, 2).tolist(), 1):
                for generation, row in enumerate(course):
                    writer.writerow([name, repeat, generation, *row[:_PROBES], int(row[_PROBES])])


def plot_history(path: Path, types: dict[str, TypeResult]) -> None:
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    panels = {_BEST: "Calinski-Harabasz index", _PROBES: "Probes"}
    for axes, (column, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for index, (name, result) in enumerate(types.items()):
            values = result.history[..., column]
            mean, colour = values.mean(axis=1), f"C{index % 10}"
            style = ("-", "--", ":", "-.")[index // 10 % 4]
            axes.plot(mean, style, color=colour, label=name if column == _BEST else None)
            if values.shape[1] > 1:
                low, high = mean - half_interval(values), mean + half_interval(values)
                axes.fill_between(range(len(mean)), low, high, color=colour, alpha=0.2, lw=0)
        axes.set(xlabel="Generation", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.suptitle("The fittest chromosome: mean and 95% confidence interval over the repeats")
    legend = figure.legend(loc="outside right upper", ncols=1 + len(types) // 18)
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.savefig(path, dpi=120)
