"""Sample sheets as people save them, their join to the betas, and splits by patient."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncoserve.errors import InputError
from training.cohort import join_cohort
from training.matrix import MemoryMatrix, open_matrix
from training.probe_picking import pick_probes
from training.sheet import read_sheet
from training.splits import folds, holdout

CLEAN = "sample_id,label,patient_id\nS1,lung tumour,P1\nS2,lung normal,P1\nS3,lung tumour,\n"


@pytest.fixture
def sheet(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "samples.csv").write_bytes(text.encode(encoding))
        return read_sheet(tmp_path / "samples.csv", label_column="label")

    return read


def matrix_of(betas, ids=None):
    ids = ids or [f"S{n + 1}" for n in range(len(betas))]
    return MemoryMatrix(ids, [f"cg{n:08}" for n in range(betas.shape[1])], betas.astype("f4"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";"), "utf-8"),
        (CLEAN.replace(",", " , ").replace("lung ", "lung  "), "utf-8"),
        (CLEAN.replace("sample_id,label,patient_id", '"Sample ID",Label,Patient.ID'), "utf-8"),
        ("Study 7,,\n\n" + CLEAN.replace(",\n", ",NA\n") + ",,\nS1,lung tumour,P1\n", "utf-8"),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(sheet, text, encoding):
    assert sheet(text, encoding) == sheet(CLEAN)


def test_patients_and_normals(sheet):
    rows = sheet(CLEAN + "S4,Normal-like,P4\nS5,abnormal,P5\nS6,Healthy blood,P6\n").values()
    assert [row.is_normal for row in rows] == [False, True, False, False, False, True]
    assert len({row.patient for row in rows}) == 5
    rows = sheet("sample_id,label,status\nS1,Normal,tumour\nS2,lung,Normal\n").values()
    assert [row.is_normal for row in rows] == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "S1,colon tumour,P1\n", "Line 5: The sample 'S1' is listed twice"),
        (CLEAN + "S4,lung, tumour,P4\n", "Line 5: The row has more cells"),
        ("name,label\nS1,a\n", "No header has sample_id"),
        ("sample_id,label,Label\nS1,a,b\n", "Two columns are named 'label'"),
    ],
)
def test_an_ambiguous_sheet_is_refused(sheet, text, message):
    with pytest.raises(InputError, match=message):
        sheet(text)


def test_samples_are_joined_by_id_and_those_left_out_are_listed(sheet):
    betas = np.tile(np.arange(4)[:, None] / 10, 10)
    betas[1, :3] = np.nan
    cohort = join_cohort(matrix_of(betas, ["S3", "S2", "S9", "S1"]), sheet(CLEAN + "S4,x,\n"))
    assert [sample.sample_id for sample in cohort.samples] == ["S3", "S1"]
    np.testing.assert_allclose(cohort.betas(np.array([0]))[:, 0], [0, 0.3])
    assert cohort.left_out == {
        "S4": "no betas",
        "S2": "over 20% of values missing (--max-missing)",
        "S9": "no label",
    }


def test_a_27k_sample_may_lack_a_tenth_of_the_probes_that_others_have(sheet):
    betas = np.full((3, 27_578), 0.5)
    betas[:, :5000] = np.nan
    betas[0, 5000:7000] = betas[1, 7000:9500] = np.nan
    assert list(join_cohort(matrix_of(betas), sheet(CLEAN)).left_out) == ["S2"]


def test_labels_that_differ_only_in_case_are_refused(sheet):
    with pytest.raises(InputError, match="differ only in case"):
        join_cohort(matrix_of(np.ones((3, 2))), sheet(CLEAN.replace("S3,lung", "S3,Lung")))


def test_a_value_with_a_detection_p_value_over_one_percent_is_missing(tmp_path):
    (tmp_path / "betas.tsv").write_text(
        "ID_REF\tS1\tS1 Detection Pval\tS2\tS2 Detection Pval\n"
        "cg00000001\t0.1\t0.01\t0.2\t0.011\ncg00000002\t0.8\t0\t0.9\t0\n"
    )
    betas = open_matrix(tmp_path / "betas.tsv").take(np.arange(2))
    np.testing.assert_allclose(betas, [[0.1, 0.8], [np.nan, 0.9]])


def test_probes_are_picked_from_the_training_samples_alone(sheet):
    rng = np.random.default_rng(0)
    is_a = np.arange(60) % 2 == 0
    betas = rng.uniform(0.4, 0.6, (60, 500))
    betas[:30, 7] = betas[30:, 411] = np.where(is_a[:30], 0.9, 0.1)
    betas[is_a, 100] = np.nan
    rows = "".join(f"S{n + 1},{'ab'[n % 2]}\n" for n in range(60))
    cohort = join_cohort(matrix_of(betas), sheet("sample_id,label\n" + rows))
    halves = [np.arange(30), np.arange(30, 60)]
    assert [list(picked) for picked in pick_probes(cohort, halves, max_probes=1)] == [[7], [411]]
    assert 100 not in pick_probes(cohort, halves, max_probes=500)[0]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30)), min_size=1), st.integers(0, 99))
def test_no_patient_is_on_both_sides_of_a_split(samples, seed):
    labels, patients = np.array(samples).T
    splits = folds(labels, patients, n_folds=5, seed=seed)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(labels)))
    for split in [*splits, holdout(labels, patients, test_share=0.3, seed=seed)]:
        assert not set(patients[split.train]) & set(patients[split.test])
        assert len(split.train) + len(split.test) == len(labels)


def test_splits_keep_each_class_share():
    labels = np.repeat([0, 1, 2], [100, 50, 10])
    for split in folds(labels, np.arange(160), n_folds=5, seed=0):
        assert list(np.bincount(labels[split.test])) == [20, 10, 2]
    test = holdout(labels, np.arange(160), test_share=0.3, seed=0).test
    assert list(np.bincount(labels[test])) == [30, 15, 3]
