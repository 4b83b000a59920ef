"""`manifest.json`: what every model bundle says about itself."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

FORMAT_VERSION = 1

# Names and versions become folder names, so they can't hold a path.
ModelName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")]
ModelVersion = Annotated[str, StringConstraints(pattern=r"^[0-9]+(\.[0-9]+)*$", max_length=32)]
FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+\.(onnx|parquet)$")]


class Frozen(BaseModel):
    # A command pays only for the validators that it uses.
    model_config = ConfigDict(frozen=True, defer_build=True)


class ClassMetrics(Frozen):
    precision: float
    recall: float
    f1: float
    n_samples: int


class Metrics(Frozen):
    """Figures for the top score, called or not, on samples that the network was not fitted on."""

    protocol: str
    accuracy: float
    mcc: float
    roc_auc_micro: float
    roc_auc_macro: float
    per_class: dict[str, ClassMetrics]


class TrainingData(Frozen):
    name: str
    credit: str | None = None
    n_samples: int
    samples_per_class: dict[str, int]


class Manifest(Frozen):
    """The fields that all kinds of model share."""

    format_version: int = FORMAT_VERSION
    name: ModelName
    version: ModelVersion
    kind: str
    method: str
    description: str
    classes: list[str] = Field(min_length=2, description="In the order of the graph's output.")
    training_data: TrainingData
    metrics: Metrics
    limitations: list[str] = []
    seed: int
    checksums: dict[FileName, str] = Field(default={}, description="SHA-256 of each other file.")
