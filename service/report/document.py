"""What a report is made of, in no particular format."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

INK = "#1b2733"
MUTED = "#566472"
RULE = "#d5dce3"
TRACK = "#edf1f5"
GREY = "#94a1ae"
WHITE = "#ffffff"
# Blue and amber, not green and red: a call is not good news, and a no-call is not a result.
BLUE = "#17568f"
BLUE_TINT = "#e9f1f9"
AMBER = "#8f5200"
AMBER_TINT = "#fdf3e1"

Anchor = Literal["start", "middle", "end"]


# Shapes are measured in points from the chart's top left corner.
class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str
    is_hollow: bool = False


class Label(NamedTuple):
    x: float
    y: float  # Of the baseline.
    text: str
    anchor: Anchor = "start"
    colour: str = INK
    is_bold: bool = False


LABEL_SIZE = 7.5
Shape: TypeAlias = Box | Dot | Label


class Chart(NamedTuple):
    width: float
    height: float
    shapes: list[Shape]
    description: str  # All that it shows, for those who can't see it.


class Text(NamedTuple):
    text: str
    is_aside: bool = False


class Bullets(NamedTuple):
    items: list[str]


class Facts(NamedTuple):
    rows: list[tuple[str, str]]


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]
    shares: list[float]  # Of the width, for each column.


Block: TypeAlias = Chart | Text | Bullets | Facts | Table


class Section(NamedTuple):
    title: str
    blocks: list[Block]


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The part of a report that depends on the kind of model."""

    title: str
    headline: str
    cautions: list[str] = field(default_factory=list)
    rows: list[list[Section]]  # Each holds one section, or two side by side.


@dataclass(frozen=True, kw_only=True)
class Report(Findings):
    sample: str
    order: list[tuple[str, str]]
    is_call: bool
    message: str
    notice: str
    provenance: list[str]
