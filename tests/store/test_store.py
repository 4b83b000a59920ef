import gc
import gzip
import io
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oncoserve.commands import run_program
from oncoserve.errors import InputError
from oncoserve.profiles import stream
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.read import read_profiles
from training.matrix import open_matrix
from training.store import command, sources


def make_table(n_samples, n_probes, seed=0):
    """Probes in rows, with gaps."""
    rng = np.random.default_rng(seed)
    betas = rng.uniform(0.02, 0.98, (n_probes, n_samples)).round(4)
    betas[rng.random(betas.shape) < 0.02] = np.nan
    probes = pd.Index([f"cg{n:08}" for n in rng.permutation(n_probes)], name="probe")
    return pd.DataFrame(betas, probes, [f"S{n:03}" for n in range(n_samples)])


def as_table(matrix):
    return pd.DataFrame(np.hstack(list(matrix.blocks())).T, matrix.probe_ids, matrix.sample_ids)


def assert_same(matrix, table):
    pd.testing.assert_frame_equal(
        as_table(matrix), table.astype(np.float32), check_names=False, atol=1e-7
    )


def run_import(source, store, *options):
    argv = ["import", str(source), "--out", str(store), *options]
    return run_program("oncoserve-train", "", [command.add_parser], argv)


@pytest.fixture
def all_files_are_large(monkeypatch):
    monkeypatch.setattr(sources, "LARGE_FILE_BYTES", 0)
    monkeypatch.setattr(stream, "_VALUES_PER_TILE", 50_000)


@pytest.fixture(scope="module")
def table():
    """More than one chunk each way."""
    return make_table(70, 4200)


@pytest.fixture
def store(tmp_path, table):
    table.to_csv(tmp_path / "betas.csv")
    assert run_import(tmp_path / "betas.csv", tmp_path / "store") == 0
    return tmp_path / "store"


def test_a_store_is_plain_zarr(store, table):
    array = zarr.open_array(store, mode="r")

    assert_allclose(array[:], table.T, atol=1e-7)
    assert array.attrs["sample_ids"] == list(table.columns)
    assert array.attrs["probe_ids"] == list(table.index)


def test_probes_are_taken_in_the_order_asked(store, table):
    columns = np.array([4199, 3, 4096, 3, 4095])
    some = open_matrix(store, probes=[*table.index[[4150, 7, 9]], "cg99999999"])

    assert_allclose(open_matrix(store).take(columns), table.iloc[columns].T, atol=1e-7)
    assert_same(some, table.iloc[[7, 9, 4150]])
    assert_allclose(some.take(np.array([2, 0])), table.iloc[[4150, 7]].T, atol=1e-7)


@pytest.mark.parametrize("samples_in_rows", [False, True])
def test_a_large_matrix_is_streamed(tmp_path, table, all_files_are_large, samples_in_rows):
    (table.T if samples_in_rows else table).to_csv(tmp_path / "betas.tsv", sep="\t", na_rep="NA")

    assert run_import(tmp_path / "betas.tsv", tmp_path / "store") == 0

    assert_same(open_matrix(tmp_path / "store"), table)
    assert {path.name for path in tmp_path.iterdir()} == {"betas.tsv", "store"}


def test_a_large_matrix_is_opened_in_less_memory_than_its_values(tmp_path, all_files_are_large):
    n_samples, n_probes = 1000, 3000
    row = ",0.500000000000000,0.250000000000000" * (n_samples // 2) + "\n"
    header = "probe," + ",".join(f"S{n}" for n in range(n_samples)) + "\n"
    (tmp_path / "betas.csv").write_text(header + "".join(f"cg{n:08}{row}" for n in range(n_probes)))
    tracemalloc.start()

    matrix = open_matrix(tmp_path / "betas.csv")

    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * n_samples * n_probes
    assert_array_equal(matrix.take(np.array([2999]))[-2:], [[0.5], [0.25]])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(n_samples=st.integers(2, 140), n_probes=st.integers(3, 40), seed=st.integers(0, 99))
def test_batches_hold_what_the_service_would_read(n_samples, n_probes, seed):
    table = make_table(n_samples, n_probes, seed)
    table.iloc[0, -1] = 7  # A faulty sample.
    table.iloc[1, 0] = 1.04  # Clipped.
    table.loc[f"{table.index[2]}_TC21"] = 0.5  # An EPICv2 replicate, at the far end.
    text = table.to_csv().encode()

    whole = read_profiles(io.BytesIO(text), ReadOptions())
    batches = list(stream.read_batches(io.BytesIO(text), ReadOptions()))

    assert_array_equal(np.vstack([batch.betas for batch in batches]), whole.betas)
    assert [name for batch in batches for name in batch.sample_ids] == whole.sample_ids
    assert [fault for batch in batches for fault in batch.faults] == whole.faults
    assert all(batch.probe_ids == whole.probe_ids for batch in batches)


def test_undetected_values_are_missing_in_batches():
    text = b"ID_REF,A,A.Detection Pval\ncg00000001,0.3,0.5\ncg00000002,0.7,0\n"

    [batch] = stream.read_batches(io.BytesIO(text), ReadOptions())

    assert_allclose(batch.betas, [[np.nan, 0.7]])


def test_a_folder_joins_files_by_probe_and_leaves_out_what_is_no_sample(tmp_path, caplog):
    table = make_table(66, 30)
    table.iloc[20:, :65] = np.nan  # Only the last sample, in the second chunk, has these probes.
    (folder := tmp_path / "betas").mkdir()
    for name, betas in table.items():
        rows = betas if name == "S065" else betas[:20].sample(frac=1, random_state=len(name))
        text = rows.to_csv(sep="\t", header=False, na_rep="NA")
        (folder / f"{name}.txt.gz").write_bytes(gzip.compress(text.encode()))
    (folder / "MANIFEST.txt").write_text("id\tfilename\n1\tS000.txt\n")
    (folder / ".S066.txt.part").write_text("cg00000001\t0.5\n")

    matrix = open_matrix(folder)

    assert matrix.sample_ids == list(table.columns)
    assert_allclose(as_table(matrix).loc[table.index], table, atol=1e-7)
    assert "MANIFEST.txt" in caplog.text


def test_files_read_side_by_side_keep_their_own_samples(tmp_path, monkeypatch):
    table = make_table(9, 30)
    (folder := tmp_path / "betas").mkdir()
    for name, betas in table.items():
        betas.to_csv(folder / f"{name}.csv", header=False)
    monkeypatch.setattr(sources, "LARGE_FILE_BYTES", 1000)

    assert run_import(folder, tmp_path / "store", "--workers", "2") == 0

    assert_same(open_matrix(tmp_path / "store"), table)


def test_two_files_of_one_sample_are_refused(tmp_path):
    for name in ("S1.txt", "S1.csv"):
        (tmp_path / name).write_text("cg00000001,0.5\n")

    with pytest.raises(InputError, match="Two samples are named 'S1'"):
        open_matrix(tmp_path)


def test_a_temporary_store_goes_with_its_matrix(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "S1.txt").write_text("cg00000001,0.5\n")
    matrix = open_matrix(tmp_path)
    assert list(scratch.iterdir())

    del matrix
    gc.collect()

    assert not list(scratch.iterdir())


def test_a_failed_import_names_the_line_and_leaves_nothing(tmp_path, all_files_are_large, capsys):
    (tmp_path / "betas.csv").write_text(make_table(3, 100).to_csv() + "cg99999999,0.1,oops,0.2\n")

    assert run_import(tmp_path / "betas.csv", tmp_path / "store") == 1

    assert "Line 102" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["betas.csv"]


def test_import_never_overwrites(store, tmp_path, table):
    make_table(2, 5).to_csv(tmp_path / "other.csv")

    assert run_import(tmp_path / "other.csv", store) == 1

    assert_same(open_matrix(store), table)


def test_a_lost_chunk_is_not_read_as_missing_values(store):
    (store / "c/1/1").unlink()

    with pytest.raises(InputError, match="lost"):
        open_matrix(store)


def test_a_damaged_chunk_is_refused(store):
    content = bytearray((store / "c/0/0").read_bytes())
    content[100] ^= 1
    (store / "c/0/0").write_bytes(content)

    with pytest.raises(InputError, match="damaged"):
        list(open_matrix(store).blocks())


def test_another_programs_zarr_is_refused(tmp_path):
    zarr.create_array(tmp_path, shape=(2, 2), dtype="float32")

    with pytest.raises(InputError, match="no store"):
        open_matrix(tmp_path)
