"""The kinds of model, gathered for code that handles any of them."""

import json
from typing import TypeAlias

from schemas.manifest import Manifest
from schemas.methylation import MethylationManifest, MethylationPrediction
from schemas.sequence import SequenceManifest, SequencePrediction

AnyManifest: TypeAlias = MethylationManifest | SequenceManifest
AnyPrediction: TypeAlias = MethylationPrediction | SequencePrediction

MANIFESTS: dict[str, type[Manifest]] = {
    "methylation": MethylationManifest,
    "sequence": SequenceManifest,
}


def parse_prediction(answer: str) -> AnyPrediction:
    kind = SequencePrediction if "variants" in json.loads(answer) else MethylationPrediction
    return kind.model_validate_json(answer)
