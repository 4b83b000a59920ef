import threading

import pandas as pd
import pytest
from filelock import FileLock

BARCODE = "TCGA-AA-0001-01A-11D-0001-05"
CONTENT = "".join(f"cg{n:08}\t0.{n % 9 + 1}\n" for n in range(3000)).encode()
PILOT = ("gdc", "--preset", "paper-27k")


def add(stand_in, barcode=BARCODE, project="TCGA-BRCA", sample_type="Primary Tumor", **options):
    return stand_in.add_gdc_file(
        barcode, CONTENT + barcode.encode(), project=project, sample_type=sample_type, **options
    )


def add_many(stand_in, count):
    return [add(stand_in, f"TCGA-AA-{n:04}-01A-11D-0001-05") for n in range(count)]


def visible(out):
    return {file.name: file.read_bytes() for file in (out / "betas").glob("[!.]*")}


WHOLE = {f"{BARCODE}.txt": CONTENT + BARCODE.encode()}


def test_a_preset_takes_its_projects_platform_and_types_with_labels_and_patients(
    stand_in, fetch, out
):
    add(stand_in)
    add(stand_in, "TCGA-AA-0001-11A-11D-0001-05", sample_type="Solid Tissue Normal")
    add(stand_in, "TCGA-BB-0002-01A-11D-0001-05", project="TCGA-OV")
    add(stand_in, "TCGA-BB-0002-02A-11D-0001-05", project="TCGA-OV", sample_type="Recurrent Tumor")
    add(stand_in, "TCGA-CC-0003-01A-11D-0001-05", project="TCGA-LUAD")
    add(stand_in, "TCGA-DD-0004-01A-11D-0001-05", platform="450")

    assert fetch(*PILOT) == 0

    sheet = pd.read_csv(out / "samples.csv")
    assert sheet[["patient_id", "label", "tissue", "status"]].values.tolist() == [
        ["TCGA-AA-0001", "BRCA", "BRCA", "tumour"],
        ["TCGA-AA-0001", "normal", "BRCA", "normal"],
        ["TCGA-BB-0002", "OV", "OV", "tumour"],
    ]
    assert visible(out) == {f"{name}.txt": CONTENT + name.encode() for name in sheet.sample_id}


def test_projects_and_sample_types_can_be_named(stand_in, fetch, out):
    add(stand_in, project="TCGA-SKCM", platform="450")
    metastasis = "TCGA-AA-0001-06A-11D-0001-05"
    add(stand_in, metastasis, "TCGA-SKCM", "Metastatic", platform="450")

    assert fetch("gdc", "--project", "skcm", "--sample-type", "metastatic") == 0

    assert list(visible(out)) == [f"{metastasis}.txt"]


def test_of_duplicate_aliquots_the_first_vial_and_the_later_plate_is_kept(stand_in, fetch, out):
    for ending in ("01A-11D-0001-05", "01A-11D-0009-05", "01B-04D-A999-05"):
        add(stand_in, f"TCGA-AA-0001-{ending}")

    assert fetch(*PILOT) == 0

    assert list(visible(out)) == ["TCGA-AA-0001-01A-11D-0009-05.txt"]


def test_a_file_of_two_patients_is_left_out(stand_in, fetch, out):
    add(stand_in)
    add(stand_in, "TCGA-BB-0002-01A-11D-0001-05")
    stand_in.catalogue[1]["cases"] += stand_in.catalogue[0]["cases"]

    assert fetch(*PILOT) == 0

    assert visible(out) == WHOLE


@pytest.mark.parametrize("fault", ["empty", "html", "html as data", "429", "cut", "hang up"])
def test_every_page_is_read_whatever_meets_one(stand_in, fetch, out, fault):
    add_many(stand_in, 17)
    stand_in.faults["/files"] = [fault, None, fault, fault]

    assert fetch(*PILOT) == 0

    assert len(visible(out)) == len(pd.read_csv(out / "samples.csv")) == 17


@pytest.mark.parametrize(
    ("faults", "message"), [(["empty"] * 9, "empty page"), (["shifted"], "changed")]
)
def test_a_list_with_files_missing_is_never_taken_as_whole(
    stand_in, fetch, out, capsys, faults, message
):
    add_many(stand_in, 14)
    stand_in.faults["/files"] = [None, *faults]

    assert fetch(*PILOT) == 1

    assert message in capsys.readouterr().err
    assert not (out / "samples.csv").exists()


@pytest.mark.parametrize(
    "faults",
    [
        ["429", "503", "hang up"],
        ["html", "html as data"],
        ["corrupt"],
        ["cut, no length"],
        ["cut", "ignore range"],
        ["cut", "corrupt"],
    ],
    ids=str,
)
def test_a_file_arrives_whole_after_faults(stand_in, fetch, out, faults):
    path = add(stand_in)
    stand_in.faults[path] = list(faults)

    assert fetch(*PILOT) == 0

    assert not stand_in.faults[path]
    assert {file.name: file.read_bytes() for file in (out / "betas").iterdir()} == WHOLE


@pytest.mark.parametrize(
    "faults", [["cut"], ["stall"], ["cut", "range as 200"], ["cut", "html as data"]], ids=str
)
def test_a_broken_download_goes_on_from_its_last_byte(stand_in, fetch, out, faults):
    path = add(stand_in)
    stand_in.faults[path] = list(faults)
    size = len(stand_in.files[path])

    assert fetch(*PILOT, "--timeout", "0.5") == 0

    assert visible(out) == WHOLE
    assert {get.range for get in stand_in.gets(path)[1:]} == {f"bytes={size // 3}-{size - 1}"}


def test_tries_that_get_further_do_not_use_up_the_retries(stand_in, fetch, out):
    stand_in.faults[add(stand_in)] = ["cut"] * 10

    assert fetch(*PILOT, "--retries", "1") == 0

    assert visible(out) == WHOLE


def test_retry_after_is_honoured(stand_in, fetch):
    path = add(stand_in)
    stand_in.faults[path] = ["429, wait"]

    assert fetch(*PILOT) == 0

    first, second = stand_in.gets(path)
    assert second.time - first.time >= 1


def test_a_failed_file_is_not_kept_and_the_next_run_fetches_only_its_rest(stand_in, fetch, out):
    good, bad = add(stand_in), add(stand_in, "TCGA-BB-0002-01A-11D-0001-05")
    stand_in.faults[bad] = ["cut", *["503"] * 50]

    assert fetch(*PILOT) == 1
    assert visible(out) == WHOLE
    assert not (out / "samples.csv").exists()

    stand_in.faults.clear()
    stand_in.requests.clear()
    assert fetch(*PILOT) == 0
    assert len(visible(out)) == 2
    assert not stand_in.gets(good)
    assert [get.range is not None for get in stand_in.gets(bad)] == [True]


def test_a_file_that_never_matches_its_md5_is_not_kept(stand_in, fetch, out):
    stand_in.faults[add(stand_in)] = ["corrupt"] * 50

    assert fetch(*PILOT) == 1

    assert not list((out / "betas").iterdir())


def test_a_file_damaged_on_disk_is_fetched_again(stand_in, fetch, out):
    add(stand_in)
    fetch(*PILOT)
    file = out / "betas" / f"{BARCODE}.txt"
    file.write_bytes(file.read_bytes().replace(b"0.1", b"0.2"))

    assert fetch(*PILOT) == 0

    assert visible(out) == WHOLE


def test_it_gives_up_when_every_file_fails(stand_in, fetch, capsys):
    paths = add_many(stand_in, 60)
    stand_in.files.clear()

    assert fetch(*PILOT, "--jobs", "1") == 1

    assert "Too many files failed" in capsys.readouterr().err
    assert not stand_in.gets(paths[-1])


def test_downloads_run_side_by_side(stand_in, fetch, out):
    add_many(stand_in, 6)
    stand_in.meeting = threading.Barrier(3)

    assert fetch(*PILOT, "--jobs", "3") == 0

    assert len(visible(out)) == 6


def test_a_dry_run_shows_the_size_and_downloads_nothing(stand_in, fetch, capsys):
    size = sum(len(stand_in.files[path]) for path in add_many(stand_in, 4))

    assert fetch(*PILOT, "--dry-run") == 0

    assert f"Files: 4, {size / 1000:.0f}kB in all" in capsys.readouterr().out
    assert {request.path for request in stand_in.requests} == {"/files"}


def test_more_than_the_disk_holds_is_refused_at_once(stand_in, fetch, capsys):
    path = add(stand_in)
    stand_in.catalogue[0]["file_size"] = 1 << 60

    assert fetch(*PILOT) == 1

    assert "free" in capsys.readouterr().err
    assert not stand_in.gets(path)


@pytest.mark.parametrize("barcode", ["../../escaped", "a/b", ".hidden", "a\\b", "a\nb"])
def test_a_name_from_the_server_never_becomes_a_path(stand_in, fetch, tmp_path, capsys, barcode):
    add(stand_in, barcode)

    assert fetch(*PILOT) == 1

    assert "no safe name" in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.txt"))


def test_a_query_that_matches_nothing_is_an_error(stand_in, fetch, caplog):
    add(stand_in)

    assert fetch("gdc", "--project", "BRAC") == 1

    assert "project BRAC" in caplog.text


def test_two_fetches_never_share_a_folder(stand_in, fetch, out, capsys):
    add(stand_in)
    with FileLock(out / ".lock"):
        assert fetch(*PILOT) == 1

    assert "Another fetch" in capsys.readouterr().err
