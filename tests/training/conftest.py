import numpy as np
import pytest

from tests.training.cohorts import CLASSES, draw, write_cohort


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """30 samples of each class. S0 lacks half its values, and the others have a few gaps."""
    labels = CLASSES * 30
    betas = draw(labels, seed=1)
    betas[np.random.default_rng(0).random(betas.shape) < 0.02] = np.nan
    betas[0, ::2] = np.nan
    return write_cohort(tmp_path_factory.mktemp("cohort"), labels, betas)
