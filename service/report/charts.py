"""The report's charts, as plain shapes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from schemas.methylation import Drivers
from schemas.sequence import CdsRange, Variant, n_bases
from service.report.document import (
    AMBER,
    BLUE,
    GREY,
    INK,
    MUTED,
    RULE,
    TRACK,
    Box,
    Chart,
    Dot,
    Label,
    Shape,
)

_COLUMN = 252
_PAGE = 523
_ROW = 12.5
_LEFT, _RIGHT = 92, 224  # Where a column's track begins and ends.
_CHARACTER = 4.5  # A generous width, at the labels' size.
_MOST_SCORES = 5
_LEVELS = 5


class Bar(NamedTuple):
    name: str
    value: float
    colour: str = GREY
    threshold: float | None = None


def score_chart(
    scores: Mapping[str, float], *, called: str | None, thresholds: Mapping[str, float]
) -> Chart:
    top = list(scores.items())[:_MOST_SCORES]
    bars = [Bar(n, s, BLUE if n == called else GREY, thresholds.get(n)) for n, s in top]
    return bar_chart(bars, longest=1)


def bar_chart(bars: Sequence[Bar], *, longest: float) -> Chart:
    shapes: list[Shape] = []
    scale = (_RIGHT - _LEFT) / (longest or 1)
    for row, bar in enumerate(bars):
        y, is_marked = row * _ROW + 2, bar.colour == BLUE
        shapes += [
            Label(0, y + 7, _cut(bar.name, 20), is_bold=is_marked),
            Box(_LEFT, y, _RIGHT - _LEFT, 8.5, TRACK),
            Box(_LEFT, y, bar.value * scale, 8.5, bar.colour),
            Label(_COLUMN, y + 7, f"{bar.value:.3f}", "end", is_bold=is_marked),
        ]
        if bar.threshold is not None:
            shapes.append(Box(_LEFT + bar.threshold * scale - 0.6, y - 1.5, 1.2, 11.5, INK))
    description = "; ".join(f"{bar.name} {bar.value:.3f}" for bar in bars)
    return Chart(_COLUMN, len(bars) * _ROW + 2, shapes, description)


def novelty_chart(novelty: float, limit: float) -> Chart:
    """The limit stands at two thirds of the track, and the scale widens to hold the sample."""
    at_limit = _COLUMN * 2 / 3
    reach = max(3.0, (limit - novelty) * 1.1, (novelty - limit) * 2.2)
    x = at_limit * (1 + (novelty - limit) / reach)
    colour = BLUE if novelty <= limit else AMBER
    shapes: list[Shape] = [
        Box(0, 13, at_limit, 6, TRACK),
        Box(at_limit, 13, _COLUMN - at_limit, 6, RULE),
        Box(at_limit - 0.6, 11, 1.2, 10, INK),
        Dot(x, 16, 4, colour),
        Label(min(max(x, 36), _COLUMN - 36), 8, f"this sample {novelty:.2f}", "middle", colour),
        Label(0, 29, "like the training samples", colour=MUTED),
        Label(at_limit, 29, f"limit {limit:.2f}", "middle", MUTED),
        Label(_COLUMN, 29, "unlike them", "end", MUTED),
    ]
    return Chart(_COLUMN, 32, shapes, f"Novelty {novelty:.2f}, against a limit of {limit:.2f}")


def driver_chart(drivers: Drivers) -> Chart:
    """Each probe's beta, between the means of the two likeliest classes."""
    left, width = _LEFT + 8, _RIGHT - _LEFT - 10
    shapes: list[Shape] = []
    for row, probe in enumerate(drivers.probes):
        y = row * _ROW + 6
        shapes += [
            Label(0, y + 2.7, probe.probe_id),
            Label(47, y + 2.7, _cut((probe.gene or "").split(";")[0], 10), colour=MUTED),
            Box(left, y - 0.5, width, 1, RULE),
            Label(_COLUMN, y + 2.7, f"{probe.beta:.2f}", "end"),
        ]
        if probe.runner_up_mean is not None:
            shapes.append(Dot(left + probe.runner_up_mean * width, y, 3, MUTED, is_hollow=True))
        if probe.class_mean is not None:
            shapes.append(Dot(left + probe.class_mean * width, y, 3.4, GREY))
        shapes.append(Box(left + probe.beta * width - 1, y - 4.5, 2, 9, INK))
    y = len(drivers.probes) * _ROW + 7
    shapes += [
        Label(left, y, "0 unmethylated", colour=MUTED),
        Label(left + width, y, "methylated 1", "end", MUTED),
        Box(2, y + 4.5, 2, 9, INK),
        Label(8, y + 12, "this sample", colour=MUTED),
    ]
    if any(probe.class_mean is not None for probe in drivers.probes):
        shapes += [
            Dot(58, y + 9.3, 3.4, GREY),
            Label(64, y + 12, f"{_cut(drivers.top_class, 16)} mean", colour=MUTED),
            Dot(158, y + 9.3, 3, MUTED, is_hollow=True),
            Label(164, y + 12, f"{_cut(drivers.runner_up, 16)} mean", colour=MUTED),
        ]
    description = "; ".join(f"{p.probe_id} has a beta of {p.beta:.2f}" for p in drivers.probes)
    return Chart(_COLUMN, y + 15, shapes, description)


def gene_chart(length: int, covered: Sequence[CdsRange], variants: Sequence[Variant]) -> Chart:
    """The CDS, with what was read filled in and a pin for each variant."""
    margin, width = 4, _PAGE - 8

    def x(position: float) -> float:
        return margin + min(max(position, 0), length) / length * width

    pins = [x((variant.start + variant.end - 1) / 2) for variant in variants]
    names = _stacked_names(pins, [variant.hgvs_c for variant in variants])
    bar = 22 + max((-name.y for name in names), default=-18)
    shapes: list[Shape] = [Box(x(0), bar, width, 11, TRACK)]
    for part in covered:
        shapes.append(Box(x(part.start - 1), bar, x(part.end) - x(part.start - 1), 11, GREY))
    for pin, variant in zip(pins, variants, strict=True):
        span = max(x(variant.end) - x(variant.start - 1), 1.2)
        shapes += [Box(pin - span / 2, bar, span, 11, BLUE), Box(pin - 0.4, bar - 7, 0.8, 7, BLUE)]
        shapes.append(Dot(pin, bar - 7, 2.8, BLUE, is_hollow=variant.mixed))
    shapes += [name._replace(y=bar - 13 + name.y) for name in names]
    shapes += [
        Label(x(0), bar + 21, "c.1", colour=MUTED),
        Label(x(length), bar + 21, f"c.{length}", "end", MUTED),
        Box(200, bar + 15, 12, 7, GREY),
        Label(215, bar + 21, "read", colour=MUTED),
        Box(250, bar + 15, 12, 7, TRACK),
        Label(265, bar + 21, "not read", colour=MUTED),
    ]
    n_read = n_bases(covered)
    description = f"{n_read} of {length} bases were read. Variants marked: {len(variants)}."
    return Chart(_PAGE, bar + 24, shapes, description)


def _stacked_names(pins: Sequence[float], names: Sequence[str]) -> list[Label]:
    """Each name goes on the lowest line with room for it. Without room, the table has it."""
    ends = [0.0] * _LEVELS
    labels = []
    for pin, name in zip(pins, names, strict=True):
        text = _cut(name, 24)
        half = len(text) * _CHARACTER / 2 + 2
        centre = min(max(pin, half), _PAGE - half)
        if (level := next((n for n, end in enumerate(ends) if end <= centre - half), None)) is None:
            continue
        ends[level] = centre + half
        labels.append(Label(centre, -9.5 * level, text, "middle", BLUE))
    return labels


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
