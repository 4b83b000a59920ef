"""Each stage of the autoencoder system, and each imputer, against an independent result."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import matthews_corrcoef, recall_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from training.autoencoder.pls import fit_pls
from training.autoencoder.report import figures
from training.autoencoder.retrieval import Retrieval
from training.autoencoder.scaling import Scaling
from training.autoencoder.sne import fit_sne, neighbour_probabilities, sne_cost
from training.cohort import Cohort
from training.impute.dbn import call_states, sequence_features
from training.impute.regression import Regression
from training.rbm import decoder_of, encoder_of, fit_stack
from training.sheet import SheetRow


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def clusters(n_each=30, width=20):
    labels = torch.arange(3).repeat(n_each)
    return torch.randn(3, width)[labels] + 0.3 * torch.randn(len(labels), width), labels


def test_scaling_is_the_papers_and_drops_a_flat_probe():
    betas = torch.rand(200, 5)
    betas[:, 2] = 0.1
    betas[0, 2] = 0.9
    expected = MinMaxScaler().fit_transform(StandardScaler().fit_transform(betas))[:, [0, 1, 3, 4]]
    scaling = Scaling(betas)
    np.testing.assert_allclose(scaling(betas), expected - expected.mean(axis=0), atol=1e-5)
    assert scaling(torch.full((1, 5), torch.nan)).isnan().all()


def test_pls_equals_a_fit_on_all_probes_and_is_capped_by_rank():
    features, labels = clusters(n_each=4, width=200)
    features[labels == 0] *= 3  # Components of equal strength would have no fixed direction.
    expected = PLSRegression(2, scale=False, tol=1e-12, max_iter=5000)
    expected.fit(features, np.eye(3)[labels])
    new = torch.randn(5, 200)
    actual = fit_pls(features, labels, 2)(new)
    np.testing.assert_allclose(actual.abs(), np.abs(expected.transform(new)), atol=0.1)
    assert fit_pls(features, labels, 100_000).out_features <= len(labels) - 1


def test_sne_has_the_papers_gradient():
    p = neighbour_probabilities(torch.randn(12, 6).double(), perplexity=4)
    np.testing.assert_allclose(np.exp(entropy(p, axis=1)), 4, rtol=0.01)
    y = torch.randn(12, 2, dtype=torch.float64, requires_grad=True)
    sne_cost(p, y).backward()
    points, p = y.detach().numpy(), p.numpy()
    q = np.exp(-cdist(points, points, "sqeuclidean")) * (1 - np.eye(12))
    q /= q.sum(axis=1, keepdims=True)
    pull = (p - q + p.T - q.T)[..., None] * (points[:, None] - points)
    np.testing.assert_allclose(y.grad, 2 * pull.sum(axis=1), atol=1e-6)


def test_sne_embeds_a_new_sample_beside_its_own_kind():
    features, labels = clusters()
    embed = fit_sne(features[:60])
    nearest = cdist(embed(features[60:]), embed(features[:60])).argmin(axis=1)
    assert (labels[nearest] == labels[60:]).all()


def test_a_pretrained_stack_unrolls_into_an_autoencoder():
    features, _ = clusters()
    stack = fit_stack(features, (32, 8), is_gaussian=True, n_epochs=25)
    rebuilt = decoder_of(stack)(encoder_of(stack)(features))
    assert (rebuilt - features).square().mean() < 0.5 * features.var(dim=0).mean()


def test_retrieval_finds_the_nearest_codes():
    codes, new = torch.rand(40, 8), torch.rand(6, 8)
    numbers, distances = Retrieval(codes)(new)
    expected = cdist(new, codes)
    np.testing.assert_array_equal(numbers, expected.argsort(axis=1)[:, :5])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :5], atol=1e-5)


def test_regression_fills_a_gap_from_a_correlated_probe():
    x = torch.rand(200)
    imputer = Regression(torch.stack([x, 0.9 - 0.5 * x, torch.rand(200)], dim=1))
    filled = imputer(torch.tensor([[0.2, torch.nan, 0.7], [torch.nan] * 3]))
    np.testing.assert_allclose(filled, [[0.2, 0.8, 0.7], imputer.mean], atol=0.01)


def test_the_belief_network_calls_unseen_probes_from_their_sequence():
    rng = np.random.default_rng(0)
    is_methylated = torch.arange(200) % 2 == 0
    # CpG islands are mostly unmethylated.
    shares = {True: [0.3, 0.2, 0.2, 0.3], False: [0.15, 0.35, 0.35, 0.15]}
    sequences = ["".join(rng.choice(list("ACGT"), 122, p=shares[bool(m)])) for m in is_methylated]
    features = torch.from_numpy(np.stack([sequence_features(s) for s in sequences]))
    called = call_states(features[:140], is_methylated[:140], new=features[140:])
    assert (called == is_methylated[140:]).float().mean() > 0.9


def test_sequence_features_count_bases_and_dinucleotides():
    features = sequence_features("a" * 60 + "[CG]" + "T" * 60)
    assert len(features) == 4 + 16 + 36
    assert sorted((features[:4] * 122).round()) == [1, 1, 60, 60]
    assert sorted((features[4:20] * 122).round())[-6:] == [0, 1, 1, 1, 59, 59]


def test_the_papers_figures_equal_scikit_learns():
    rng = np.random.default_rng(0)
    names = ["a normal", "a tumour", "b tumour"]
    truth, top = rng.integers(3, size=(2, 60))
    samples = [
        SheetRow(sample_id=str(n), label=names[t], patient_id=None, tissue=None, is_normal=t == 0)
        for n, t in enumerate(truth)
    ]
    cohort = Cohort(matrix=None, rows=np.arange(60), samples=samples, left_out={})
    assert figures(cohort, np.arange(60), top) == pytest.approx(
        {
            "samples": 60,
            "class_accuracy": np.mean(top == truth),
            "sensitivity": recall_score(truth > 0, top > 0),
            "specificity": recall_score(truth == 0, top == 0),
            "accuracy": np.mean((truth > 0) == (top > 0)),
            "mcc": matthews_corrcoef(truth > 0, top > 0),
        },
        abs=1e-4,
    )
