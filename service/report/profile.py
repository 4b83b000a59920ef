"""What the report says of a methylation profile."""

import numpy as np
from numpy.typing import NDArray

from schemas.methylation import Drivers, MethylationManifest, MethylationPrediction
from service.report.charts import Bar, bar_chart, driver_chart, novelty_chart, score_chart
from service.report.document import BLUE, GREY, Block, Facts, Findings, Section, Text
from service.report.words import class_name, listed, no_call_headline

_MOST_NEAREST = 5


def profile_findings(
    prediction: MethylationPrediction,
    manifest: MethylationManifest,
    betas: NDArray[np.float32] | None,
    drivers: Drivers | None,
) -> Findings:
    label = prediction.label
    rows = [[_scores(prediction, manifest), _checks(prediction, manifest)]]
    if prediction.scores:
        top = next(iter(prediction.scores))
        rows.append([_drivers(prediction, drivers), _place(prediction, manifest, top, betas)])
    return Findings(
        title="DNA methylation report on sample",
        headline=class_name(label, manifest) if label else no_call_headline(prediction.reason),
        cautions=_cautions(prediction, manifest),
        rows=rows,
    )


def _cautions(prediction: MethylationPrediction, manifest: MethylationManifest) -> list[str]:
    cautions = []
    if prediction.assumes_tumour:
        cautions.append("This model assumes a tumour. It can't tell whether the sample is one.")
    if prediction.disagrees_with:
        cautions.append(
            f"This call conflicts with that of {' and '.join(prediction.disagrees_with)} for the "
            "same sample. Read their reports together."
        )
    if prediction.candidates and prediction.candidates != [prediction.label]:
        names = [class_name(name, manifest) for name in prediction.candidates]
        lead = "Not ruled out" if prediction.label else "Candidates, none of them a result"
        cautions.append(f"{lead}: {listed(names, most=30)}.")
    return cautions


def _scores(prediction: MethylationPrediction, manifest: MethylationManifest) -> Section:
    if not prediction.scores:
        return Section("Top scores", [Text("The model did not run, so there are no scores.")])
    thresholds = manifest.thresholds.min_score
    top = next(iter(prediction.scores))
    chart = score_chart(prediction.scores, called=prediction.label, thresholds=thresholds)
    aside = f"The black mark is each class's threshold: {top} needs over {thresholds[top]:.3f}."
    if prediction.label is None:
        aside += " With no call, even a high score is not a result."
    return Section("Top scores", [chart, Text(aside, is_aside=True)])


def _checks(prediction: MethylationPrediction, manifest: MethylationManifest) -> Section:
    qc = prediction.qc
    share, needed = qc.probes_found / qc.probes_expected, manifest.thresholds.min_coverage
    found = (
        f"{qc.probes_found:,} of {qc.probes_expected:,} ({share:.0%}; a call needs {needed:.0%})"
    )
    rows = [
        ("Probes found", found),
        ("Array", qc.array_type or "type not known"),
        ("Read as", f"{qc.layout}, on the {qc.scale} scale"),
    ]
    if qc.ignored:
        rows.append(("Not read", listed(qc.ignored, most=6)))
    return Section("Quality checks", [Facts(rows + [("Note", note) for note in qc.notes])])


def _drivers(prediction: MethylationPrediction, drivers: Drivers | None) -> Section:
    title = f"Probes that drove the {'call' if prediction.label else 'top score'}"
    if drivers is None:
        return Section(title, [Text("They can't be found: the sample's values are not stored.")])
    if not drivers.probes:
        return Section(title, [Text("No single probe raised the top score.")])
    aside = f"Hiding any of these lowers the score of {drivers.top_class}, the first one most."
    return Section(title, [driver_chart(drivers), Text(aside, is_aside=True)])


def _place(
    prediction: MethylationPrediction,
    manifest: MethylationManifest,
    top: str,
    betas: NDArray[np.float32] | None,
) -> Section:
    blocks: list[Block] = []
    if (novelty := prediction.qc.novelty) is not None:
        blocks += [
            novelty_chart(novelty, manifest.thresholds.max_novelty[top]),
            Text(f"How unusual it would be for {top}. Past the limit there is no call.", True),
        ]
    if prediction.neighbours:
        nearest = [(n.label, n.sample_id, n.distance) for n in prediction.neighbours]
        aside = f"The nearest of {len(manifest.references):,} reference samples, by distance."
        if ids := [name for _, name, _ in nearest[:_MOST_NEAREST] if name]:
            aside += f" They are {', '.join(ids)}."
        distances = [(label, distance) for label, _, distance in nearest]
    else:
        distances = [] if betas is None else _from_class_means(manifest, betas)
        aside = "The nearest classes, by mean difference in beta from their training samples' mean."
    if distances := distances[:_MOST_NEAREST]:
        bars = [Bar(name, d, BLUE if name == prediction.label else GREY) for name, d in distances]
        chart = bar_chart(bars, longest=1.25 * max(bar.value for bar in bars))
        blocks += [chart, Text(f"{aside} Shorter is closer.", is_aside=True)]
    return Section("Among the reference samples", blocks)


def _from_class_means(
    manifest: MethylationManifest, betas: NDArray[np.float32]
) -> list[tuple[str, float]]:
    distances = {}
    for name, means in manifest.class_means.items():
        gaps = np.abs(np.array(means, dtype=np.float64) - betas)
        if not np.isnan(gaps).all():
            distances[name] = float(np.nanmean(gaps))
    return sorted(distances.items(), key=lambda pair: pair[1])
