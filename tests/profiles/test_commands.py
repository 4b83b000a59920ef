"""The readers behind `predict`, `inspect` and training, on made and on real files."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from blake3 import blake3
from numpy.testing import assert_allclose

from oncoserve.registry import EXAMPLE_PROFILE
from service.cli import main
from tests.profiles.layouts import read, zipped
from tests.sequences.builders import KRAS
from tests.servers import ONCOSERVE
from training.matrix import open_matrix
from training.store import sources

FILES = Path(__file__).parents[3] / "shared" / "data" / "files"
needs_files = pytest.mark.skipif(not FILES.is_dir(), reason="needs the public files in ../shared")
EXAMPLE = pd.read_csv(EXAMPLE_PROFILE, sep="\t", header=None, comment="#", index_col=0)[1]
EXAMPLE = EXAMPLE[EXAMPLE.index.str.startswith("cg")].astype(float)
TEXT = EXAMPLE.to_csv(header=False)
ORDER = {"accession": "007", "order_id": "O1", "specimen_id": "B", "metadata": {"sequence": 3}}


@pytest.fixture
def run(capsys, tmp_path):
    def run(command, *files, **made):
        for name, content in made.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        paths = [*files, *(tmp_path / name for name in made)]
        status = main([command, *map(str, paths), "--format", "json"])
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out)

    return run


def test_every_container_gives_the_same_scores_under_its_own_digest(run):
    archive = zipped(
        {"b.csv": TEXT, "c.parquet": EXAMPLE.rename_axis("id").to_frame("beta").to_parquet()}
    )

    found = run("predict", a=TEXT, several=archive)["predictions"]

    a, b, c = (p for p in found if p["model"]["name"] == "malignancy")
    assert [p["sample_id"] for p in (a, b, c)] == ["a", "b", "c"]
    assert a["scores"] and a["scores"] == b["scores"] == c["scores"]
    assert b["input_digest"] == c["input_digest"] == f"blake3:{blake3(archive).hexdigest()}"


def test_the_program_prints_all_of_its_answer_and_gives_its_status(run, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    command = [ONCOSERVE, "predict", "--format", "json", EXAMPLE_PROFILE]

    good, bad = (
        subprocess.run([*command, *options], capture_output=True, text=True)
        for options in ([], ["--model", "lung-genes"])
    )

    assert (good.returncode, good.stderr, bad.returncode) == (0, "", 1)
    assert "The models are: malignancy, pan-cancer, autoencoder" in bad.stderr
    answers = [json.loads(good.stdout), run("predict", EXAMPLE_PROFILE)]
    printed, expected = ([p["scores"] for p in answer["predictions"]] for answer in answers)
    assert printed == expected


def test_a_zip_may_hold_sequences(run):
    found = run("predict", a=zipped({"P1.seq": KRAS, "P2.seq": KRAS}))["predictions"]

    assert [(p["sample_id"], p["gene"]) for p in found] == [("P1", "KRAS"), ("P2", "KRAS")]


@pytest.mark.parametrize("content", [{"betas": EXAMPLE.to_dict()}, {"sequence": KRAS}], ids=min)
def test_each_sample_in_json_keeps_its_own_order(run, content):
    samples = [{"sample_id": "A", **ORDER, **content}, {"sample_id": "B", **content}]

    found = run("predict", body=json.dumps(samples))["predictions"]

    orders = {(p["sample_id"], json.dumps({name: p[name] for name in ORDER})) for p in found}
    assert orders == {("A", json.dumps(ORDER)), ("B", json.dumps(dict.fromkeys(ORDER)))}


def test_a_large_batch_scores_each_sample_as_it_would_alone(run):
    def sample(n):
        betas = (EXAMPLE * (1 - n / 600)).to_dict()
        return {"sample_id": f"S{n}", "order_id": f"O{n}", "betas": betas}

    together = run("predict", a=json.dumps([sample(n) for n in range(300)]))["predictions"]
    alone = run("predict", a=json.dumps(sample(290)))["predictions"]

    assert len(together) == 300 * len(alone)
    for one, other in zip(alone, together[290 * len(alone) :], strict=False):
        assert (other["sample_id"], other["order_id"]) == ("S290", "O290")
        assert other["scores"] == pytest.approx(one["scores"], abs=1e-4)


def test_inspect_says_what_was_recognised(run):
    text = "ID_REF,Gene,S1 M-value\ncg00000001,TP53,0\ncg00000002,KRAS,NA\nrs1,,3\n"

    assert run("inspect", a=text) == {
        "layout": "table",
        "array_type": None,
        "scale": "m-value",
        "n_samples": 1,
        "n_probes": 2,
        "ignored": ["column 'Gene'", "rows of no CpG probe: 1"],
        "samples": [
            {
                "sample_id": "S1",
                "n_missing": 1,
                "first_values": {"cg00000001": 0.5, "cg00000002": None},
                "notes": [],
            }
        ],
    }


@pytest.mark.parametrize("large_bytes", [0, 10**6])
def test_training_reads_a_zip_of_samples(tmp_path, monkeypatch, large_bytes):
    monkeypatch.setattr(sources, "LARGE_FILE_BYTES", large_bytes)
    files = {"A.txt": "cg00000001\t0.25\n", "B.json": '{"betas": {"cg00000002": 0.5}}'}
    (tmp_path / "betas.zip").write_bytes(zipped(files))

    matrix = open_matrix(tmp_path / "betas.zip")

    assert (matrix.sample_ids, matrix.probe_ids) == (["A", "B"], ["cg00000001", "cg00000002"])
    assert_allclose(matrix.take(np.arange(2)), [[0.25, np.nan], [np.nan, 0.5]])


def _masked(table, suffix):
    p_values = table.filter(like=suffix)
    betas = table.drop(columns=p_values.columns)
    p_values = p_values[betas.columns + suffix].replace("<1E-16", 0).astype(float)
    return betas.mask(p_values.to_numpy() > 0.01)


def _from_signals(table):
    kinds = ("Methylated signal", "Unmethylated signal", "Detection Pval")
    m, u, p = (
        table.filter(like=f" {kind}").rename(columns=lambda n: n.split()[0]) for kind in kinds
    )
    return (m / (m + u + 100)).mask(p > 0.01)


REAL = {
    "gdc_sesame_27k_breast_tumour.txt": ({"sep": "\t", "names": ["id", "file"]}, None),
    "tcga_legacy_27k_colon_tumour.txt": ({"sep": "\t", "skiprows": [1], "usecols": [0, 1]}, None),
    "ilmnid_beta_27k.csv": ({"header": 0, "names": ["id", "file"]}, None),
    "stomach_slightly_out_of_range.csv": ({}, lambda table: table.clip(0, 1)),
    "samples_in_rows.csv": ({}, lambda table: table.T),
    "geo_series_matrix_GSE158089_epic.txt": ({"sep": "\t", "comment": "!"}, None),
    "geo_suppl_GSE111165_betas_index_columns.csv": (
        {"index_col": 2},
        lambda t: _masked(t.iloc[:, 2:], "_Detection_P_value"),
    ),
    "geo_suppl_space_delimited_pval.txt": ({"sep": " "}, lambda table: _masked(table, "_pval")),
    "geo_suppl_GSE72120_signals_pval.txt": ({"sep": "\t", "index_col": 1}, _from_signals),
}


@needs_files
@pytest.mark.parametrize("name", REAL)
def test_a_real_file_gives_what_pandas_reads_when_told_how(name):
    options, tidy = REAL[name]
    table = pd.read_csv(FILES / name, **{"index_col": 0, **options})
    table = tidy(table) if tidy else table
    table = table[table.index.str.startswith("cg")]

    profiles = read((FILES / name).read_bytes(), name="file")

    assert (profiles.sample_ids, profiles.probe_ids) == (list(table.columns), list(table.index))
    assert_allclose(profiles.betas.T, table, atol=1e-6)


@needs_files
def test_real_arrays_are_scored(run):
    found = run("predict", *(FILES / name for name in list(REAL)[:4]))["predictions"]

    found = [p for p in found if p["model"]["name"] == "malignancy"]
    assert len(found) == 10 and all(p["scores"] for p in found)
    assert [p["qc"]["array_type"] for p in found[:3]] == ["27K"] * 3
    assert found[0]["label"] == "tumour"


@needs_files
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "holds no probe of malignancy") for name in list(REAL)[4:]),
        ("beadstudio_goldengate_profile.txt", "GenomeStudio report holds no Infinium probe"),
        ("geo_gsm_soft_GSM11805_expression.txt", "AFFX-BioB-5_at"),
        ("cbioportal_gene_level_hm27.txt", "ATP2A1"),
        ("sesame_mouse_betas_suffixed_ids.csv", "cg33549965_BC21"),
        ("illumina_samplesheet_epic.csv", "Get betas from its IDAT files"),
        ("idat/4207113116_A_Grn.idat", "raw IDAT file"),
    ],
)
def test_real_files_that_cannot_be_scored_are_refused(run, name, cause):
    assert cause in run("predict", FILES / name)
