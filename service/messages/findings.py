"""What a message says, as coded findings. HL7 and FHIR both write this one list."""

import json
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from schemas.kinds import AnyPrediction
from schemas.methylation import MethylationPrediction
from schemas.sequence import CdsRange, SequencePrediction, Variant
from service.messages import codes
from service.messages.codes import Code

RESEARCH_USE = (
    "For research use only. This result is preliminary, and is not a diagnosis: "
    "oncoserve is not a validated medical device."
)


class Uncoded(NamedTuple):
    """A concept that has a name and no code."""

    text: str


Value: TypeAlias = Code | Uncoded | CdsRange | str | int | float
_Parts: TypeAlias = Iterator[tuple[Code, Value | None]]


class Finding(NamedTuple):
    name: Code
    value: Code
    parts: list[tuple[Code, Value]]


def model_code(prediction: AnyPrediction) -> Code:
    """Each model is a test of its own, so that a sample's results don't overwrite each other."""
    return Code(prediction.model.name, f"oncoserve {prediction.model.name}")


def conclusion(prediction: AnyPrediction) -> str:
    """Alone in a comment, "none found in c.1 to c.200" would pass for a negative."""
    is_clear = prediction.status == "called" or prediction.message.startswith("No call")
    return prediction.message if is_clear else f"No call. {prediction.message}"


def findings(prediction: AnyPrediction) -> list[Finding]:
    """The result, then the variant assessments of a sequence."""
    value = codes.NO_CALL if prediction.label is None else _own(prediction.label)
    result = _finding(model_code(prediction), value, _result_parts(prediction))
    if isinstance(prediction, MethylationPrediction):
        return [result]
    if prediction.variants:
        parts = (_variant_parts(prediction, variant) for variant in prediction.variants)
        return [result, *(_finding(codes.VARIANT_ASSESSMENT, codes.PRESENT, p) for p in parts)]
    # A partial read without a variant is a no-call: only a whole CDS shows absence.
    assessment = codes.ABSENT if prediction.status == "called" else codes.NO_CALL
    return [result, _finding(codes.VARIANT_ASSESSMENT, assessment, _examined(prediction))]


def _finding(name: Code, value: Code, parts: _Parts) -> Finding:
    return Finding(name, value, [(key, part) for key, part in parts if part not in (None, "")])


def _own(name: str) -> Code:
    return Code(" ".join(name.split()), name)


def _result_parts(prediction: AnyPrediction) -> _Parts:
    if prediction.reason:
        yield Code("no-call-reason", "Reason for no call"), _own(prediction.reason)
    if isinstance(prediction, MethylationPrediction):
        yield from _profile_parts(prediction)
    else:
        yield from _sequence_parts(prediction)
    for note in prediction.qc.notes:
        yield Code("qc-note", "QC note"), note
    yield Code("sample-id", "Sample id"), prediction.sample_id
    yield Code("accession", "Accession"), prediction.accession
    yield Code("order-id", "Order id"), prediction.order_id
    yield Code("specimen-id", "Specimen id"), prediction.specimen_id
    if prediction.metadata:
        metadata = json.dumps(prediction.metadata, ensure_ascii=False)
        yield Code("metadata", "Metadata of the order, as JSON"), metadata
    yield Code("prediction-id", "Prediction id"), prediction.id
    yield Code("model-version", "Model version"), prediction.model.version
    yield Code("model-sha256", "Model checksum"), prediction.model.sha256
    yield Code("input-digest", "Input digest"), prediction.input_digest


def _profile_parts(prediction: MethylationPrediction) -> _Parts:
    # A no-call carries no score: beside it, "normal 0.99" would be read as a result.
    if prediction.label and prediction.scores:
        yield Code("score", "Score of the called class"), prediction.scores[prediction.label]
    yield Code("assumes-tumour", "Assumes a tumour"), _yes_no(prediction.assumes_tumour)
    for name in prediction.candidates or ():
        yield Code("candidate", "Candidate class, not a result"), _own(name)
    for name in prediction.disagrees_with:
        yield Code("disagrees-with", "Model whose call disagrees"), _own(name)
    yield Code("probes-found", "Probes found"), prediction.qc.probes_found
    yield Code("probes-expected", "Probes expected"), prediction.qc.probes_expected


def _sequence_parts(prediction: SequencePrediction) -> _Parts:
    yield from _examined(prediction)
    yield Code("cds-length", "Length of the CDS"), prediction.cds_length
    if network := prediction.network:
        yield Code("network-agrees", "The network agrees"), _yes_no(network.agrees)
        if not network.agrees:
            yield Code("network-label", "The network's own label, not the result"), network.label


def _gene(prediction: SequencePrediction) -> _Parts:
    if gene := prediction.gene:
        yield codes.GENE_STUDIED, codes.GENES.get(gene, Uncoded(gene))
    if name := prediction.transcript:
        is_refseq = name.startswith(("NM_", "XM_"))
        yield codes.TRANSCRIPT, Code(name, name, codes.REFSEQ) if is_refseq else Uncoded(name)


def _examined(prediction: SequencePrediction) -> _Parts:
    yield from _gene(prediction)
    for part in prediction.covered:
        yield codes.RANGE_EXAMINED, part


def _variant_parts(prediction: SequencePrediction, variant: Variant) -> _Parts:
    yield from _gene(prediction)
    change = ":".join(filter(None, (prediction.transcript, variant.hgvs_c)))
    yield codes.DNA_CHANGE, Code(change, change, codes.HGVS_C)
    yield codes.PROTEIN_CHANGE, Code(variant.hgvs_p, variant.hgvs_p, codes.HGVS_P)
    yield codes.DNA_CHANGE_TYPE, codes.SEQUENCE_TERMS[variant.type]
    consequence = codes.SEQUENCE_TERMS.get(variant.consequence, Uncoded(variant.consequence))
    yield Code("consequence", "Molecular consequence"), consequence
    # Without a matched normal sample, nothing tells an inherited variant from an acquired one.
    yield codes.SOURCE_CLASS, codes.UNKNOWN_ORIGIN
    if variant.mixed:
        yield codes.ALLELIC_STATE, codes.HETEROZYGOUS


def _yes_no(flag: bool) -> Code:
    return codes.YES if flag else codes.NO
