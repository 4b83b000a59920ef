"""Bodies of the HTTP interface."""

from typing import Literal

from pydantic import ConfigDict, Field

from schemas.kinds import AnyPrediction
from schemas.manifest import Frozen, Metrics, TrainingData


class Predictions(Frozen):
    predictions: list[AnyPrediction]


class PredictionPage(Predictions):
    next_cursor: str | None = Field(description="For the next page; null on the last one.")


class ModelCard(Frozen):
    """A model's manifest, with its checksum. Each kind of model adds fields of its own."""

    model_config = ConfigDict(extra="allow")

    name: str
    version: str
    sha256: str
    kind: str
    description: str
    classes: list[str]
    training_data: TrainingData
    metrics: Metrics
    limitations: list[str]


class ModelCards(Frozen):
    models: list[ModelCard]


class Health(Frozen):
    status: Literal["ok"] = "ok"


class Problem(Frozen):
    """An error, after RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    line: int | None = Field(default=None, description="Of the input, where one is at fault.")
