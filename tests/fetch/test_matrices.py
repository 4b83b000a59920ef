"""GEO and Xena, whose files are matrices with no published MD5."""

import gzip

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from training.matrix import open_matrix
from training.sheet import read_sheet

SERIES = "/geo/series/GSE12nnn/GSE12345"
HEAD = """!Series_title\t"A series"

!Sample_title\t"one"\t"two"\t"three"
!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"
!Sample_source_name_ch1\t"colon"\t"colon"\t"rectum"
!Sample_characteristics_ch1\t"status: adjacent"\t"Patient ID: P1"\t"status: cancer"
!Sample_characteristics_ch1\t"Patient ID: P1"\t"status: cancer"\t""
!series_matrix_table_begin
"""
LUAD = "/download/TCGA.LUAD.sampleMap%2FHumanMethylation450.gz"


def matrix(samples, *, head="", tail=""):
    """Sample n, counting from 1, has the beta 0.n."""
    values = "\t".join(f"0.{n}" for n in range(1, len(samples) + 1))
    rows = "".join(f"cg{n:08}\t{values}\n" for n in range(200))
    return gzip.compress((head + "\t".join(["ID_REF", *samples]) + "\n" + rows + tail).encode())


def series_matrix():
    return matrix(["GSM1", "GSM2", "GSM3"], head=HEAD, tail="!series_matrix_table_end\n")


def labelled_betas(out):
    sheet, betas = read_sheet(out / "samples.csv", label_column="label"), open_matrix(out / "betas")
    first = dict(zip(betas.sample_ids, betas.take([0])[:, 0], strict=True))
    return [(round(float(first[name]), 1), row.label) for name, row in sheet.items()]


def test_a_series_gives_labels_and_patients_from_cells_in_any_order(stand_in, fetch, out):
    stand_in.files[f"{SERIES}/matrix/GSE12345_series_matrix.txt.gz"] = series_matrix()
    stand_in.faults[f"{SERIES}/matrix/"] = ["html", "429"]

    assert fetch("geo", "GSE12345", "--label", "status", "--normal", "adjacent") == 0

    sheet = read_sheet(out / "samples.csv", label_column="label")
    assert [(row.patient_id, row.is_normal) for row in sheet.values()] == [
        ("P1", True),
        ("P1", False),
        (None, False),
    ]
    assert labelled_betas(out) == [(0.1, "adjacent"), (0.2, "cancer"), (0.3, "cancer")]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--label", "grade"], "patient_id"), (["--normal", "healthy"], "'healthy'")],
)
def test_a_field_or_label_that_the_series_lacks_is_named(stand_in, fetch, capsys, options, message):
    stand_in.files[f"{SERIES}/matrix/GSE12345_series_matrix.txt.gz"] = series_matrix()

    assert fetch("geo", "GSE12345", *options) == 1

    assert message in capsys.readouterr().err


def test_a_series_on_two_platforms_needs_a_choice(stand_in, fetch, out, capsys):
    stand_in.files[f"{SERIES}/matrix/GSE12345-GPL570_series_matrix.txt.gz"] = b"expression"
    stand_in.files[f"{SERIES}/matrix/GSE12345-GPL8490_series_matrix.txt.gz"] = series_matrix()

    assert fetch("geo", "GSE12345") == 1
    assert "GPL570, GPL8490" in capsys.readouterr().err

    assert fetch("geo", "GSE12345", "--platform", "GPL8490") == 0
    assert labelled_betas(out) == [(0.1, "colon"), (0.2, "colon"), (0.3, "rectum")]


def test_a_supplement_is_matched_to_samples_by_name_and_never_by_order(
    stand_in, fetch, out, capsys
):
    no_table = HEAD + '"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\n!series_matrix_table_end\n'
    stand_in.files[f"{SERIES}/matrix/GSE12345_series_matrix.txt.gz"] = gzip.compress(
        no_table.encode()
    )
    stand_in.files[f"{SERIES}/suppl/GSE12345_betas.txt.gz"] = matrix(["three", "other", "one"])

    assert fetch("geo", "GSE12345") == 1
    assert "--supplement" in capsys.readouterr().err

    assert fetch("geo", "GSE12345", "--supplement", "GSE12345_betas.txt.gz") == 0
    assert labelled_betas(out) == [(0.1, "rectum"), (0.3, "colon")]


@pytest.mark.parametrize("faults", [[], ["cut", "cut"], ["corrupt"], ["html as data"]], ids=str)
def test_xena_labels_samples_by_study_and_barcode(stand_in, fetch, out, faults):
    content = matrix(["TCGA-05-0001-01", "TCGA-05-0001-11", "TCGA-05-0002-20"])
    stand_in.files[LUAD], stand_in.faults[LUAD] = content, list(faults)

    assert fetch("xena", "--project", "LUAD") == 0

    assert [file.read_bytes() for file in (out / "betas").iterdir()] == [content]
    assert labelled_betas(out) == [(0.1, "LUAD"), (0.2, "normal")]


def test_part_of_an_older_version_is_not_resumed(stand_in, fetch, out):
    stand_in.files[LUAD], stand_in.faults[LUAD] = matrix(["TCGA-05-0001-01"]), ["cut"]
    stand_in.faults[LUAD] += ["503"] * 50
    assert fetch("xena", "--project", "LUAD") == 1

    stand_in.files[LUAD], stand_in.faults[LUAD] = matrix(["TCGA-05-0002-01"]), []
    assert fetch("xena", "--project", "LUAD") == 0

    assert stand_in.gets(LUAD)[-1].range is None
    assert_allclose(open_matrix(out / "betas").take([0]), [[0.1]])


def test_a_missing_data_set_is_not_retried(stand_in, fetch, capsys):
    assert fetch("xena", "--project", "LUAD") == 1

    assert "404" in capsys.readouterr().err
    assert len(stand_in.requests) == 1


def test_the_pancanatlas_takes_its_labels_from_the_phenotypes(stand_in, fetch, out):
    name = "jhu-usc.edu_PANCAN_HumanMethylation450.betaValue_whitelisted.tsv"
    stand_in.files[f"/download/{name}.synapse_download_5096262.xena.gz"] = matrix(
        ["TCGA-AB-0001-03", "TCGA-CD-0002-01", "TCGA-CD-0002-11", "TCGA-ZZ-0009-01"]
    )
    stand_in.files["/download/TCGA_phenotype_denseDataOnlyDownload.tsv.gz"] = gzip.compress(
        b"sample\tsample_type_id\tsample_type\t_primary_disease\n"
        b"TCGA-CD-0002-01\t01\tPrimary Tumor\tkidney clear cell carcinoma\n"
        b"TCGA-AB-0001-03\t\t\tacute myeloid leukemia\n"
    )

    assert fetch("pancanatlas") == 0

    assert labelled_betas(out) == [(0.1, "LAML"), (0.2, "KIRC"), (0.3, "normal")]
    assert list(pd.read_csv(out / "samples.csv").tissue) == ["LAML", "KIRC", "KIRC"]
