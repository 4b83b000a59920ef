import io
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import numpy as np
import pypdfium2
import pytest

from service.report.html import render_html
from service.report.pdf import render_pdf
from tests.render.cases import (
    AWKWARD_IDS,
    NAMES,
    NO_CALLS,
    case,
    changed,
    drivers_of,
    report_of,
    sequence,
)
from tests.render.readers import Html, pdf_page, pdf_text
from tests.sequences.builders import TP53, mutate


def texts(scored):
    report = report_of(scored)
    return Html(render_html(report)).text, pdf_text(render_pdf(report))


def assert_says(scored, *phrases):
    for text in texts(scored):
        assert [phrase for phrase in phrases if phrase not in text] == []


def picture(scored):
    """One grey value for each point of the page."""
    page = pypdfium2.PdfDocument(io.BytesIO(render_pdf(report_of(scored))))[0]
    return np.asarray(page.render().to_pil().convert("L"))


@pytest.mark.parametrize("name", NAMES)
def test_both_formats_give_the_sample_result_and_limits(name):
    scored = case(name)
    prediction, manifest = scored.prediction, scored.bundle.manifest
    assert_says(
        scored,
        *("S1", "S27-0042", "ORD-7", "BLOCK-A1", "ward: Thoracic 3; purity: 0.6"),
        *(prediction.message, prediction.id, "For research use only"),
        f"{manifest.name}, version {manifest.version}",
        *manifest.limitations,
    )


@pytest.mark.parametrize("name", NO_CALLS)
def test_a_no_call_is_headed_as_one(name):
    assert report_of(case(name)).headline.startswith("No call: ")
    assert_says(case(name), "neither finds disease nor rules it out")


@pytest.mark.parametrize(
    ("name", "caveat"),
    [
        ("assumed", "This model assumes a tumour"),
        ("conflict", "conflicts with that of autoencoder"),
        ("low_confidence", "Candidates, none of them a result"),
        ("disputed", "The network disagrees with the alignment: it says TP53 Deletion"),
        ("variants", "Only c.1 to c.1000 was read"),
        ("partial_sequence", "Only c.1 to c.150, c.181 to c.400 was read"),
    ],
)
def test_caveats_are_shown_where_they_hold(name, caveat):
    assert_says(case(name), caveat)
    assert not any(caveat in text for other in ("call", "normal") for text in texts(case(other)))


def test_drivers_and_the_place_among_references():
    scored = case("neighbours")
    probes = [probe.probe_id for probe in drivers_of(scored).probes]
    nearest = scored.prediction.neighbours[0]
    assert probes
    assert_says(scored, *probes, f"{nearest.distance:.3f}", f"{scored.prediction.qc.novelty:.2f}")

    scored = case("call")
    means = scored.bundle.manifest.class_means["normal"]
    gap = fmean(abs(mean - beta) for mean, beta in zip(means, scored.inputs.tolist(), strict=True))
    assert f"normal {gap:.3f}" in texts(scored)[0]


def test_a_bar_and_its_threshold_are_to_scale():
    scored = changed(case("low_confidence"), scores={"tumour": 0.6, "normal": 0.4})
    track, bar, threshold = [
        {key: float(rect[key]) for key in ("x", "width")}
        for rect in Html(render_html(report_of(scored))).all("rect")[:3]
    ]
    assert bar["width"] == pytest.approx(0.6 * track["width"], abs=0.01)
    assert threshold["x"] + threshold["width"] / 2 == pytest.approx(track["x"] + track["width"])


def test_variants_are_drawn_where_they_lie():
    page = Html(render_html(report_of(case("variants"))))
    gene, read = page.all("rect")[:2]
    start, width = float(gene["x"]), float(gene["width"])
    positions = [(float(pin["cx"]) - start) / width * 1182 for pin in page.all("circle")]
    assert positions == pytest.approx([524, 742], abs=1)
    assert float(read["width"]) / width * 1182 == pytest.approx(1000, abs=1)
    assert_says(case("variants"), "p.(Arg175His)", "mixed with reference", "p.(Arg248Trp)")


@pytest.mark.parametrize("text", AWKWARD_IDS)
def test_an_id_stays_text(text):
    report = report_of(changed(case("call"), sample_id=text, order_id=text))
    page = Html(render_html(report))
    assert page.pieces.count(text) == 2
    assert not page.all("script") + page.all("b")
    lines = pdf_page(render_pdf(report)).extract_text().replace("\xa0", " ").splitlines()
    assert sum(text in line for line in lines) == 2


def test_characters_that_the_font_lacks_are_not_lost():
    html, pdf = texts(changed(case("call"), sample_id="王\u200b1"))
    assert "王\u200b1" in html
    assert "[U+738B][U+200B]1" in pdf
    assert "Unicode number" in pdf
    assert not any("Unicode number" in texts(case(name))[1] for name in ("neighbours", "variants"))


def test_neither_format_needs_anything_else():
    report = report_of(case("neighbours"))
    links = [a.get("src") or a.get("href") for _, a in Html(render_html(report)).elements]
    assert set(links) <= {None, "data:,"}
    fonts = pdf_page(render_pdf(report))["/Resources"]["/Font"].values()
    assert all("/FontFile2" in font.get_object()["/FontDescriptor"] for font in fonts)


def test_the_longest_reports_stay_inside_one_page():
    other = {"A": "C", "C": "A", "G": "T", "T": "G"}
    names = [f"c.{at}{TP53[at - 1]}>{other[TP53[at - 1]]}" for at in range(30, 1150, 50)]
    many = sequence(mutate(TP53, *names))
    assert len(many.prediction.variants) == 23
    assert_says(many, "3 more variants")
    longest = dict.fromkeys(["sample_id", "accession", "order_id", "specimen_id"], "W" * 256)
    for scored in (many, case("neighbours")):
        scored = changed(scored, **longest, metadata={"note": "Wide words " * 740 + "THE END"})
        assert_says(scored, "THE END", "Model sha256")
        grey = picture(scored)
        assert grey[32:-32, 32:-32].min() < 128
        grey = grey.copy()
        grey[32:-32, 32:-32] = 255
        assert grey.min() == 255


def test_pdfs_made_at_once_are_the_same_as_alone():
    reports = [report_of(changed(case("variant"), sample_id=text)) for text in AWKWARD_IDS]
    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(render_pdf, reports)) == list(map(render_pdf, reports))
