"""The manifest, request and answer of a methylation model."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from schemas.manifest import Frozen, Manifest
from schemas.prediction import Prediction

ProbeId = Annotated[str, StringConstraints(pattern=r"^cg[0-9]{8}$")]
Fraction = Annotated[float, Field(ge=0, le=1)]
Scale = Literal["beta", "m-value", "percent", "shifted"]


class Thresholds(Frozen):
    """What a call needs."""

    min_coverage: Fraction = Field(description="Share of the probes that must have a value.")
    min_score: dict[str, Fraction] = Field(description="Per class: a call needs a score over it.")
    max_novelty: dict[str, float] = Field(description="Per class; see the graph's `novelty`.")
    target_precision: Fraction
    candidate_scores: list[tuple[Fraction, Fraction]] = Field(
        description="Pairs, by rising share of probes missing: up to that share, a class with at "
        "least this score is a candidate."
    )


class CallMetrics(Frozen):
    """Held-out results with a share of the probes hidden at random."""

    missing: float
    accuracy: float
    calibration_error: float
    call_rate: float
    precision: float | None = Field(description="Among calls; null when nothing was called.")
    candidates_hold_truth: float
    mean_candidates: float


class Reference(Frozen):
    label: str
    sample_id: str | None = Field(default=None, description="Only if the operator asked for ids.")


class MethylationManifest(Manifest):
    kind: Literal["methylation"] = "methylation"
    probes: list[ProbeId] = Field(min_length=1, description="In the order of the graph's input.")
    thresholds: Thresholds
    assumes_tumour: bool = Field(description="The model has never seen a normal sample.")
    normal_classes: list[str]
    tissues: dict[str, list[str]] = Field(default={}, description="Seen in training, per class.")
    array_coverage: dict[str, Fraction] = Field(
        default={}, description="Share of the probes that each array type carries."
    )
    call_metrics: list[CallMetrics]
    genes: dict[str, str] = Field(default={}, description="By probe, where known.")
    class_means: dict[str, list[float | None]] = Field(
        default={}, description="Mean training betas, in the order of `probes`."
    )
    references: list[Reference] = Field(
        default=[], description="The samples that the graph's `neighbours` numbers."
    )

    @property
    def normal_tissues(self) -> list[str]:
        return sorted({t for name in self.normal_classes for t in self.tissues.get(name, [])})

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.probes)) < len(self.probes) or len(set(self.classes)) < len(self.classes):
            raise ValueError("a probe or a class is listed twice")
        limits = self.thresholds
        if not set(self.classes) == set(limits.min_score) == set(limits.max_novelty):
            raise ValueError("every class needs its thresholds")
        if any(len(means) != len(self.probes) for means in self.class_means.values()):
            raise ValueError("class_means needs a value for each probe")
        return self


class ProfileQc(Frozen):
    probes_found: int = Field(description="The model's probes that had a usable value.")
    probes_expected: int
    layout: str
    array_type: str | None = Field(description="Judged by the number of CpGs in the input.")
    scale: str = Field(description="What the values were before they became betas.")
    ignored: list[str] = Field(description="Columns and rows that were not read.")
    notes: list[str]
    novelty: float | None = Field(description="Distance from the training samples.")


class Neighbour(Reference):
    distance: float


class MethylationPrediction(Prediction):
    candidates: list[str] | None = Field(
        description="A conformal prediction set: the classes that can't be ruled out. Null unless "
        "the sample was called, or the reason is `low_confidence`."
    )
    neighbours: list[Neighbour] | None = Field(
        description="The nearest reference samples, for a model that has them."
    )
    disagrees_with: list[str] = Field(
        description="Models in this answer whose call of the sample contradicts this one's."
    )
    assumes_tumour: bool = Field(description="The label holds only if the sample is a tumour.")
    qc: ProfileQc


class Driver(Frozen):
    probe_id: str
    gene: str | None
    beta: float
    class_mean: float | None = Field(description="In training samples of the class with top score.")
    runner_up_mean: float | None
    effect: float = Field(description="The fall in the top class's log-odds without this probe.")


class Drivers(Frozen):
    """The probes that did most for the top score, whether or not it became a call."""

    top_class: str
    runner_up: str
    probes: list[Driver]
