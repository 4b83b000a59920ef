"""Bodies of the HTTP interface."""

from typing import Literal

from pydantic import AwareDatetime, ConfigDict, Field

from schemas.kinds import AnyPrediction
from schemas.manifest import Frozen, Metrics, TrainingData
from schemas.requests import DeliveryState


class Predictions(Frozen):
    predictions: list[AnyPrediction]


class PredictionPage(Predictions):
    next_cursor: str | None = Field(
        description="For what follows, now or later. Null on an empty page: keep the last one."
    )
    has_more: bool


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


class Feedback(Frozen):
    prediction_id: str
    created_at: AwareDatetime
    client: str
    diagnosis: str
    note: str | None
    agrees: bool | None = Field(description="With the prediction's label; null for a no-call.")


class Feedbacks(Frozen):
    feedback: list[Feedback] = Field(description="Oldest first.")


class Period(Frozen):
    period: str = Field(description="A month or a day, in UTC.")
    version: str
    n_predictions: int
    no_call_rate: float
    mean_coverage: float | None = Field(description="Share of the probes, or of the CDS, read.")
    n_confirmed_calls: int = Field(description="Calls that have a diagnosis.")
    agreement: float | None = Field(description="Among those calls.")


class Performance(Frozen):
    model: str
    periods: list[Period]


class Delivery(Frozen):
    prediction_id: str
    destination: str
    state: DeliveryState
    attempts: int
    queued_at: AwareDatetime
    last_error: str | None


class Deliveries(Frozen):
    deliveries: list[Delivery] = Field(description="Newest first.")


class Affected(Frozen):
    count: int


class Health(Frozen):
    status: Literal["ok"] = "ok"


class Problem(Frozen):
    """An error, after RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    line: int | None = Field(default=None, description="Of the input, where one is at fault.")
