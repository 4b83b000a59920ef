"""The kinds of model, gathered for code that handles any of them."""

from typing import TypeAlias

from schemas.manifest import Manifest
from schemas.methylation import MethylationManifest, MethylationPrediction

AnyManifest: TypeAlias = MethylationManifest
AnyPrediction: TypeAlias = MethylationPrediction

MANIFESTS: dict[str, type[Manifest]] = {"methylation": MethylationManifest}
