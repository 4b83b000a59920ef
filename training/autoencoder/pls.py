"""Partial least squares against the classes."""

import warnings

import torch
from sklearn.cross_decomposition import PLSRegression
from torch import Tensor, nn
from torch.nn.functional import one_hot


def fit_pls(features: Tensor, labels: Tensor, n_components: int) -> nn.Linear:
    """There can be no more components than the rank, which is under the number of samples."""
    mean = features.mean(dim=0)
    # The same fit in the samples' own span, which is far smaller than the probes'.
    left, strengths, basis = torch.linalg.svd((features - mean).cpu().double(), full_matrices=False)
    rank = max(1, int((strengths > 1e-5 * strengths[0]).sum()))
    pls = PLSRegression(min(n_components, rank), scale=False, tol=1e-4)
    with warnings.catch_warnings(action="ignore"):  # It says so if the classes are fitted early.
        pls.fit((left * strengths)[:, :rank].numpy(), one_hot(labels).cpu().numpy())
    rotations = torch.from_numpy(pls.x_rotations_[:, : len(pls.n_iter_)])
    weight = (rotations.T @ basis[:rank]).to(features)
    layer = nn.Linear(weight.shape[1], weight.shape[0], device=features.device)
    layer.load_state_dict({"weight": weight, "bias": -weight @ mean})
    return layer.requires_grad_(False)
