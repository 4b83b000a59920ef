"""Real variants and real off-panel sequences, through HTTP. `pytest -s` prints the figures."""

import csv
import re
from collections import Counter
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.SeqUtils import seq1

from oncoserve.sequences.reference_files import read_references
from oncoserve.sequences.references import GeneFolder
from tests.sequences.builders import intron, mixed, mutate

DATA = Path(__file__).parents[3] / "shared" / "data" / "genes"

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is not here")


@pytest.fixture(scope="module")
def post(http, module_home):
    GeneFolder(module_home).install(read_references(DATA / "reference_cds.fasta"), replace=False)

    def run(body):
        if isinstance(body, list):
            body = "".join(f">{i}\n{sequence}\n" for i, sequence in enumerate(body))
        response = http.post("/v1/sequences", content=body)
        return response.raise_for_status().json()["predictions"]

    return run


def table(name):
    with (DATA / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="module")
def variants():
    """One row for each distinct variant, a published name where there is one, and its mutant."""
    cds = {r.id: str(r.seq) for r in SeqIO.parse(DATA / "reference_cds.fasta", "fasta")}
    rows = sorted(table("mutations.tsv"), key=lambda row: row["hgvs_c_on_panel"] == "yes")
    for row in rows:
        normal, at = cds[row["gene"]], int(row["cds_pos"]) - 1
        row["at"], row["normal"] = at, normal
        row["mutant"] = normal[:at] + row["cds_alt"] + normal[at + len(row["cds_ref"]) :]
    return list({(row["gene"], row["panel_c"]): row for row in rows}.values())


@pytest.fixture(scope="module")
def whole(post, variants):
    return post([row["mutant"] for row in variants])


def tally(what, rows, answers):
    def verdict(row, answer):
        names = [variant["hgvs_c"] for variant in answer["variants"]]
        if (answer["gene"], names) == (row["gene"], [row["panel_c"]]):
            return "exact"
        if not names:
            return answer["label"] or "no call"
        return "other name" if mutate(row["normal"], *names) == row["mutant"] else "wrong"

    counts = Counter(map(verdict, rows, answers))
    print(f"\n{what}: {len(rows)} {dict(counts)}")
    return counts


def test_real_variants_come_back_exactly_and_are_logged(variants, whole, http):
    counts = tally("whole CDS", variants, whole)

    assert counts["exact"] >= 0.995 * len(variants)
    assert not counts["wrong"]
    assert http.get(f"/v1/predictions/{whole[-1]['id']}").json() == whole[-1]


def test_protein_names_agree_with_the_published_ones(variants, whole):
    def short(name):
        name = re.sub(
            r"[A-Z](?!fs|de|du|in|ex)[a-z]{2}", lambda m: seq1(m.group()), re.sub("[()]", "", name)
        )
        name = re.sub(r"^p\.(\D)(\d+)\1$", r"p.\1\2=", name)
        # Many publish the short form, and the new stop may lie in a UTR that the FASTA lacks.
        return re.sub(r"[A-Z]?(fs|ext).*", r"\1", name)

    agree = [
        short(row["hgvs_p"]) == short(answer["variants"][0]["hgvs_p"])
        for row, answer in zip(variants, whole, strict=True)
        if row["hgvs_c_on_panel"] == "yes" and row["hgvs_p"][:2] == "p." and answer["variants"]
    ]
    print(f"\nprotein names: {sum(agree)} of {len(agree)}")
    assert sum(agree) >= 0.99 * len(agree) > 2000


def test_real_variants_in_synthetic_amplicons_are_found_or_not_called(post, variants):
    exons = [row for row in table("exons.tsv") if row["build"] == "GRCh38" and row["c_start"]]
    rows, reads = [], []
    for seed, row in enumerate(variants):
        growth = len(row["cds_alt"]) - len(row["cds_ref"])
        for exon in (exon for exon in exons if exon["gene"] == row["gene"]):
            start, end = int(exon["c_start"]) - 1, int(exon["c_end"])
            if start < row["at"] and row["at"] + len(row["cds_ref"]) < end:
                rows.append(row)
                flanks = intron(100, seed)
                reads.append(flanks[50:] + row["mutant"][start : end + growth] + flanks[:50])

    counts = tally("amplicons", rows, post(reads))

    assert counts["exact"] > 0.9 * len(rows)
    assert counts["wrong"] == counts["Normal"] == 0


def test_real_indels_in_synthetic_sanger_reads_are_resolved_or_not_called(post, variants):
    rows = [row for row in variants if len(row["mutant"]) != len(row["normal"])]
    starts = [max(row["at"] - 150, 0) for row in rows]
    reads = [
        mixed(r["normal"][at:][:400], r["mutant"][at:]) for r, at in zip(rows, starts, strict=True)
    ]

    counts = tally("heterozygous indels", rows, post(reads))

    assert counts["exact"] > 0.95 * len(rows)
    assert counts["wrong"] == counts["Normal"] == 0


def test_off_panel_records_get_no_label(post):
    answers = post((DATA / "off_panel.fasta").read_bytes())

    found = {
        (re.search(r"kind=(\w+)", a["qc"]["record"])[1], a["label"] or a["reason"]) for a in answers
    }
    assert found == {
        ("other_gene", "unknown_gene"),
        ("paralog", "unknown_gene"),
        ("mouse_ortholog", "unknown_gene"),
        ("isoform", "other_isoform"),
        ("older_version", "EGFR Synonymous"),
    }


def test_short_reads_of_paralogs_and_mouse_genes_get_no_label(post):
    records = SeqIO.parse(DATA / "off_panel.fasta", "fasta")
    relatives = [str(r.seq) for r in records if re.search("paralog|mouse", r.description)]
    reads = [
        s[at : at + n] for s in relatives for n in (50, 150) for at in range(0, len(s) - n, 10)
    ]

    print(f"\nshort reads of relatives: {len(reads)}")
    assert {answer["reason"] for answer in post(reads)} == {"unknown_gene"}


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("mrna_with_utr.fasta", ["Normal"] * 6),
        ("records/EGFR_NM_005228.5_mRNA.fasta", ["Normal"]),
        ("records/TP53_NM_000546.5_mRNA.gb", ["Normal"]),
        ("records/TP53_NC_000017.11_genomic.gb", ["Normal"]),
        ("records/offpanel_BRCA2_NM_000059.3_mRNA.gb", ["unknown_gene"]),
    ],
)
def test_real_records(post, name, wanted):
    assert [a["label"] or a["reason"] for a in post((DATA / name).read_bytes())] == wanted


def test_real_refseq_record_gives_the_exons_that_ucsc_has():
    [reference] = read_references(DATA / "records/TP53_NM_000546.5_mRNA.gb")

    ends = {
        int(row["c_end"]) for row in table("exons.tsv") if row["gene"] == "TP53" and row["c_end"]
    }
    assert {*reference.junctions, len(reference.cds)} == ends
