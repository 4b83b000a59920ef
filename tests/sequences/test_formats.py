"""Reading files, naming their samples, and the limits."""

import gzip
import json
import random
import textwrap

import pytest

from oncoserve.errors import InputError, LimitError
from tests.sequences.builders import KRAS, TP53, answer, answers, genbank, mutate, names

G12C = mutate(KRAS, "c.34G>T")
FASTA = ">S1 a description\n" + textwrap.fill(G12C, 60) + "\n"
NUMBERED = "\n".join(
    f"{at + 1:>9} " + " ".join(textwrap.wrap(G12C[at : at + 60].lower(), 10))
    for at in range(0, len(G12C), 60)
)
FORMS = {
    "FASTA": FASTA,
    "CRLF": FASTA.replace("\n", "\r\n"),
    "CR": FASTA.replace("\n", "\r"),
    "BOM": FASTA.encode("utf-8-sig"),
    "UTF-16": FASTA.encode("utf-16"),
    "gzip": gzip.compress(FASTA.encode()),
    "comments": "\n; exported today\n\n  " + FASTA.replace("\n", " \n\n"),
    "bare": G12C,
    "RNA": G12C.lower().replace("t", "u"),
    "numbered": NUMBERED,
    "GenBank": genbank("KRAS", "NM_004985.5", G12C),
    "JSON": json.dumps({"sequence": G12C}),
    "FASTA in JSON": json.dumps({"sample_id": "S1", "sequence": FASTA}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_call(form):
    prediction = answer(FORMS[form], sample_id="S1")

    assert (prediction.sample_id, names(prediction)) == ("S1", ["c.34G>T"])


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        (">p\nMTEYKLVVVGAGGVGKSALTIQLIQNHFVDEYDPTIEDSY\n", "protein", 2),
        ("Dear colleague, here it is\n", "not DNA|not a DNA", 1),
        ("cg00000029\t0.5\n", "table", 1),
        (f"@read\n{KRAS}\n+\n{'I' * 567}\n", "FASTQ", 1),
        (f">a\n{KRAS[:60]}\n{KRAS[60:90]}---{KRAS[93:]}\n", "gap", 3),
        (f">a\n{KRAS}>b\n{TP53}\n", "own line", 2),
        (f"{KRAS}\n>b\n{TP53}\n", "before the first", 1),
        (">a\n", "no bases", 1),
        (FORMS["GenBank"][:-200], "cut off", 1),
        (FORMS["GenBank"][:-200] + "\n" + FORMS["GenBank"], "cut off", 1),
        (" \n", "empty", None),
        ('{"sequence": null}', "must be text", None),
        ('{"sequence": "ACGT", "sampleid": "S1"}', "sampleid", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unreadable_input_names_its_cause_and_line(text, cause, line):
    with pytest.raises(InputError, match=cause) as caught:
        answers(text)

    assert caught.value.line == line


def test_bad_record_keeps_its_place_among_good_ones():
    found = answers(f">a\n{G12C}\n>b\nMTEYKLVVVGAGGVGKSALTIQ\n>c\n>d\n{TP53}\n")

    assert [(p.sample_id, p.label or p.reason) for p in found] == [
        ("a", "KRAS Substitution"),
        ("b", "unreadable_record"),
        ("c", "unreadable_record"),
        ("d", "Normal"),
    ]


@pytest.mark.parametrize(
    ("headers", "options", "wanted"),
    [
        (["S1 KRAS", "S1 TP53"], {}, ["S1", "S1"]),
        (["S1_KRAS", "S1_TP53"], {"sample_id": "S1"}, ["S1", "S1"]),
        (["Patient 1"], {}, ["Patient 1"]),
        (["run7 A", "run7 B"], {}, ["run7 A", "run7 B"]),
        (["KRAS_G12C"], {"sample_id": "S1"}, ["S1"]),
        (["NM_004985.5 Homo sapiens KRAS"], {"sample_id": "S1"}, ["S1"]),
        (["KRAS"], {"name": "P17.fasta"}, ["P17"]),
        (["S1"], {"name": "upload.fasta"}, ["S1"]),
        (["Müller-Ж"], {}, ["Müller-Ж"]),
    ],
)
def test_sample_ids(headers, options, wanted):
    text = "".join(f">{header}\n{KRAS}\n" for header in headers)

    assert [prediction.sample_id for prediction in answers(text, **options)] == wanted


@pytest.mark.parametrize(
    "text",
    [
        f">S2\n{KRAS}",
        f">KRAS_S2\n{KRAS}",
        f">S1_2\n{KRAS}",
        f">seq1\n{KRAS}\n>seq2\n{KRAS}",
        json.dumps({"sample_id": "S2", "sequence": KRAS}),
    ],
    ids=lambda text: text[:9],
)
def test_sample_id_that_conflicts_with_the_input_is_refused(text):
    with pytest.raises(InputError, match="sample"):
        answers(text, sample_id="S1")


@pytest.mark.parametrize(
    ("unit", "count"), [("A", 1_000_001), ("ACGT" * 20 + "\n", 13_000), (">a\nACGT\n", 10_001)]
)
def test_input_past_a_limit_is_refused(unit, count):
    with pytest.raises(LimitError):
        answers(unit * count)


def test_damaged_input_is_answered_or_refused_but_never_crashes():
    rng, n_answered = random.Random(0), 0
    pieces = [">", "\n", "//", "LOCUS ", "ORIGIN", "N" * 20, "RYKM", "{", '"', "é", "\t", KRAS[:70]]
    for _ in range(600):
        text = rng.choice([FASTA, FASTA * 2, FORMS["GenBank"], FORMS["JSON"], NUMBERED])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 50]) :]
        try:
            found = answers(text)
        except InputError:
            continue
        n_answered += 1
        assert all((p.label is None) == (p.status == "no_call") == bool(p.reason) for p in found)
    assert n_answered > 100
