"""What the report says of a gene sequence."""

from schemas.sequence import SequencePrediction, n_bases
from service.report.charts import gene_chart, score_chart
from service.report.document import Block, Facts, Findings, Section, Table, Text
from service.report.words import listed, no_call_headline

_MOST_VARIANTS = 20
_MOST_NOTES = 6


def sequence_findings(prediction: SequencePrediction) -> Findings:
    rows = [[_checks(prediction), _network(prediction)]]
    if prediction.cds_length and prediction.covered:
        rows.insert(0, [_variants(prediction, prediction.cds_length)])
    cautions = []
    if prediction.covered and n_bases(prediction.covered) != prediction.cds_length:
        cautions.append(f"Only {_ranges(prediction)} was read. Nothing is known of the rest.")
    if (network := prediction.network) and not network.agrees:
        cautions.append(f"The network disagrees with the alignment: it says {network.label}.")
    headline = prediction.label or no_call_headline(prediction.reason)
    if prediction.label and not prediction.variants:
        headline += f": no variant in the coding sequence of {prediction.gene}"
    title = "Gene sequence report on sample"
    return Findings(title=title, headline=headline, cautions=cautions, rows=rows)


def _variants(prediction: SequencePrediction, length: int) -> Section:
    variants = prediction.variants
    blocks: list[Block] = [gene_chart(length, prediction.covered, variants)]
    rows = [
        [
            variant.hgvs_c,
            variant.hgvs_p,
            variant.type,
            variant.consequence.removesuffix("_variant").replace("_", " "),
            "mixed with reference" if variant.mixed else "variant only",
        ]
        for variant in variants[:_MOST_VARIANTS]
    ]
    if rows:
        head = ["DNA change", "Predicted protein change", "Type", "Effect", "Bases read"]
        blocks.append(Table(head, rows, [0.26, 0.28, 0.13, 0.15, 0.18]))
        aside = "Whether a variant is inherited or acquired can't be told from one sequence."
        if (n_more := len(variants) - len(rows)) > 0:
            aside = f"{n_more:,} more variants are in the JSON, HL7 and FHIR. {aside}"
        blocks.append(Text(aside, is_aside=True))
    else:
        blocks.append(Text(f"None was found in {_ranges(prediction)}."))
    return Section(f"Variants along {prediction.gene}", blocks)


def _checks(prediction: SequencePrediction) -> Section:
    qc = prediction.qc
    rows = [("Record", qc.record)] if qc.record else []
    strand = f", {qc.strand} strand" if qc.strand else ""
    rows.append(("Input", f"{qc.length:,} bases{strand}"))
    if prediction.gene:
        rows.append(("Gene", " ".join(filter(None, (prediction.gene, prediction.transcript)))))
    if prediction.covered:
        share = f"{n_bases(prediction.covered):,} of {prediction.cds_length:,} coding bases"
        rows.append(("Covered", f"{_ranges(prediction)} ({share})"))
    if qc.identity is not None:
        rows.append(("Identity", f"{qc.identity:.2%}"))
    rows += [("Note", note) for note in qc.notes[:_MOST_NOTES]]
    if len(qc.notes) > _MOST_NOTES:
        rows.append(("Note", f"{len(qc.notes) - _MOST_NOTES:,} more are in the JSON."))
    return Section("Quality checks", [Facts(rows)])


def _network(prediction: SequencePrediction) -> Section:
    title = "The network's second opinion"
    if (network := prediction.network) is None:
        why = "None: it runs only on the whole coding sequence of a gene that it was trained on."
        return Section(title, [Text(why)])
    chart = score_chart(network.scores, called=prediction.label, thresholds={})
    aside = (
        f"It {'agrees' if network.agrees else 'disagrees'}. The result comes from the alignment, "
        "so these scores have no threshold."
    )
    return Section(title, [chart, Text(aside, is_aside=True)])


def _ranges(prediction: SequencePrediction) -> str:
    return listed([f"c.{part.start} to c.{part.end}" for part in prediction.covered], most=8)
