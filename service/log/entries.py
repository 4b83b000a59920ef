"""One request's predictions, ready to insert."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from oncoserve.bundles import Bundle
from oncoserve.scored import Scored
from schemas.manifest import Manifest
from schemas.methylation import MethylationPrediction
from schemas.prediction import Prediction
from schemas.sequence import SequencePrediction, n_bases
from service.access.keys import Caller
from service.log.replays import Claim


@dataclass(frozen=True)
class Entry:
    caller: Caller
    claim: Claim | None
    answers: list[str] = field(default_factory=list)
    rows: list[dict[str, object]] = field(default_factory=list)
    bundles: dict[str, Bundle[Manifest]] = field(default_factory=dict)


def make_entry(results: Iterable[Scored[Prediction]], caller: Caller, claim: Claim | None) -> Entry:
    entry = Entry(caller, claim)
    for result in results:
        prediction, inputs = result.prediction, result.inputs
        answer = prediction.model_dump_json()
        entry.answers.append(answer)
        entry.bundles[prediction.model.sha256] = result.bundle
        entry.rows.append(
            {
                "id": prediction.id,
                "created_at": prediction.created_at,
                "client": caller.client,
                "sample_id": prediction.sample_id,
                "accession": prediction.accession,
                "order_id": prediction.order_id,
                "specimen_id": prediction.specimen_id,
                "model_name": prediction.model.name,
                "model_version": prediction.model.version,
                "model_sha256": prediction.model.sha256,
                "status": prediction.status,
                "label": prediction.label,
                "coverage": _coverage(prediction),
                "input_digest": prediction.input_digest,
                "inputs": None if inputs is None else inputs.astype("<f4", copy=False).tobytes(),
                "answer": answer,
            }
        )
    return entry


def _coverage(prediction: Prediction) -> float | None:
    if isinstance(prediction, MethylationPrediction):
        return prediction.qc.probes_found / prediction.qc.probes_expected
    if isinstance(prediction, SequencePrediction) and prediction.cds_length:
        return n_bases(prediction.covered) / prediction.cds_length
    return None
