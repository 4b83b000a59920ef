from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.selection_quality import separation
from tests.select.cohorts import read_result, run

COLON = Path(__file__).parents[3] / "shared/data/cohorts/colon"


@pytest.mark.skipif(not COLON.exists(), reason="needs the colon cohort in ../shared/data")
def test_the_gas_probes_separate_unseen_tumours_better_than_random_sets(tmp_path, scheduler):
    files = [str(COLON / "betas.tsv.gz"), str(COLON / "samples.csv")]
    options = ["--generations", "30", "--repeats", "1", "--scheduler", scheduler]

    assert run(["select", *files, *options, "--out", str(tmp_path)]) == 0

    result, sheet = read_result(tmp_path), pd.read_csv(files[1])
    unseen = sheet[
        (sheet.status == "tumour") & ~sheet.patient_id.isin(result["record"]["patients"])
    ]
    tumours = pd.read_csv(files[0], sep="\t", index_col=0)[unseen.sample_id].T
    tumours = tumours.fillna(tumours.mean()).dropna(axis=1)
    size = len(result["probes"])
    chance = [separation(tumours.sample(size, axis=1, random_state=n)) for n in range(10)]
    assert separation(tumours[result["probes"]]) > max(*chance, 1.2 * np.mean(chance))
