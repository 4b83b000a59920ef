"""A sample's distance from the training samples of a class, probe by probe."""

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn
from torch.nn.functional import one_hot

from training.method import Fold

_SAMPLES_PER_CLUSTER = 25
_MOST_CLUSTERS = 12
# A cluster's variances start from this many samples' worth of the pooled ones.
_PRIOR_SAMPLES = 5
_LEAST_VARIANCE = 0.01
_FAR = 1e4


class Clusters(nn.Module):
    """Each group's samples as a few Gaussians."""

    centres: Tensor
    precisions: Tensor
    is_of_class: Tensor

    def __init__(self, scores: Tensor, fold: Fold) -> None:
        super().__init__()
        members = [rows for group in range(fold.n_groups) for rows in _cluster(scores, fold, group)]
        centres = torch.stack([scores[rows].nanmean(dim=0).nan_to_num(0.0) for rows in members])
        squares = torch.stack(
            [(scores[r] - c).square().nansum(dim=0) for r, c in zip(members, centres, strict=True)]
        )
        counts = torch.stack([(~scores[rows].isnan()).sum(dim=0) for rows in members]).clamp(min=1)
        pooled = squares.sum(dim=0) / (counts - 1).sum(dim=0).clamp(min=1)
        variances = (squares + _PRIOR_SAMPLES * pooled) / (counts - 1 + _PRIOR_SAMPLES)
        classes = torch.stack([fold.labels[rows[0]] for rows in members])
        self.register_buffer("centres", centres)
        self.register_buffer("precisions", 1 / variances.clamp(min=_LEAST_VARIANCE))
        self.register_buffer("is_of_class", one_hot(classes, fold.n_classes).T.float())

    def forward(self, scores: Tensor, top: Tensor) -> Tensor:
        """Log of the mean squared z-score in the likeliest cluster of the class: 0 is typical."""
        present = 1 - scores.isnan().float()
        scores = scores.masked_fill(scores.isnan(), 0.0)
        n_present = present.sum(dim=1, keepdim=True).clamp(min=1)
        distances = (
            scores.square() @ self.precisions.T
            - 2 * scores @ (self.centres * self.precisions).T
            + present @ (self.centres.square() * self.precisions).T
        ) / n_present
        distances = distances + _FAR * (1 - self.is_of_class[top])
        misfit = distances - present @ self.precisions.log().T / n_present
        nearest = distances.gather(1, misfit.argmin(dim=1, keepdim=True))
        return nearest[:, 0].clamp(min=0.1).log()


def _cluster(scores: Tensor, fold: Fold, group: int) -> list[Tensor]:
    rows = (fold.groups == group).nonzero()[:, 0]
    points = scores[rows].nan_to_num(0.0).cpu().numpy()
    n_clusters = min(_MOST_CLUSTERS, len(np.unique(points, axis=0)) // _SAMPLES_PER_CLUSTER)
    if n_clusters < 2:
        return [rows]
    found = KMeans(n_clusters, n_init=1, random_state=fold.seed).fit_predict(points)
    clusters = [rows[found == number] for number in range(n_clusters)]
    # A cluster of an outlier or two would vouch for other outliers.
    return [cluster for cluster in clusters if len(cluster) >= 3]
