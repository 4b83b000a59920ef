"""Writes a prediction's report."""

import json
from datetime import UTC

from oncoserve.scored import Scored
from schemas.manifest import Manifest
from schemas.methylation import Drivers, MethylationManifest, MethylationPrediction
from schemas.prediction import Prediction
from schemas.sequence import SequencePrediction
from service.messages.findings import RESEARCH_USE
from service.report.document import Bullets, Report, Section, Text
from service.report.profile import profile_findings
from service.report.sequence import sequence_findings
from service.report.words import percent


def write_report(scored: Scored[Prediction], drivers: Drivers | None) -> Report:
    prediction, manifest = scored.prediction, scored.bundle.manifest
    if isinstance(prediction, MethylationPrediction) and isinstance(manifest, MethylationManifest):
        found = profile_findings(prediction, manifest, scored.inputs, drivers)
    else:
        assert isinstance(prediction, SequencePrediction)
        found = sequence_findings(prediction)
    is_call = prediction.status == "called"
    not_negative = "No call means no answer. It neither finds disease nor rules it out."
    return Report(
        title=found.title,
        sample=prediction.sample_id or "(no id given)",
        order=_order(prediction),
        is_call=is_call,
        headline=found.headline,
        message=prediction.message,
        cautions=found.cautions if is_call else [not_negative, *found.cautions],
        rows=[*found.rows, [_model(manifest)]],
        notice=RESEARCH_USE,
        provenance=[
            f"Prediction {prediction.id}, made "
            f"{prediction.created_at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
            f"Input {prediction.input_digest}",
            f"Model sha256:{prediction.model.sha256}",
        ],
    )


def _order(prediction: Prediction) -> list[tuple[str, str]]:
    given = {
        "Accession": prediction.accession,
        "Order": prediction.order_id,
        "Specimen": prediction.specimen_id,
        "Metadata": "; ".join(
            f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for key, value in (prediction.metadata or {}).items()
        ),
    }
    return [(name, value) for name, value in given.items() if value]


def _model(manifest: Manifest) -> Section:
    data = manifest.training_data
    about = (
        f"{manifest.description} Method: {manifest.method}. "
        f"Trained on {data.n_samples:,} samples ({data.name})."
    )
    if isinstance(manifest, MethylationManifest) and manifest.call_metrics:
        whole = manifest.call_metrics[0]
        if whole.precision is not None:
            about += (
                f" On held-out samples with no probes hidden it called {percent(whole.call_rate)},"
                f" and {percent(whole.precision)} of those calls were right."
            )
    title = f"The model and its limits: {manifest.name}, version {manifest.version}"
    return Section(title, [Text(about), Bullets(manifest.limitations)])
