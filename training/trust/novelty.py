"""The out-of-distribution check, fitted apart from the classifier.

A softmax says which known class is nearest, never that none is near. Two checks do, and each
sees what the other misses: a distance catches values far from any training sample, and a
network trained against chimeras catches ordinary values in a combination that no class has.
"""

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from training.features import Encode, Standardise, hide_some, jitter
from training.fitting import Schedule, train
from training.layers import Perceptrons
from training.method import Fold
from training.trust.nonsense import nonsense

_SAMPLES_PER_CLUSTER = 25
_MOST_CLUSTERS = 12
# A cluster's variances start from this many samples' worth of the pooled ones.
_PRIOR_SAMPLES = 5
_LEAST_VARIANCE = 0.01
_FAR = 1e4
_SUREST_LOG_ODDS = 8.0
_LOG_ODDS_PER_UNIT = 4.0


class Clusters(nn.Module):
    """Each group's samples as a few Gaussians."""

    centres: Tensor
    precisions: Tensor
    is_of_class: Tensor

    def __init__(self, scores: Tensor, fold: Fold) -> None:
        super().__init__()
        members = [
            rows for group in fold.groups.unique() for rows in _cluster(scores, fold, int(group))
        ]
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


class ChimeraNet(nn.Module):
    """Names a sample's group, or "other" if its probes come from samples of two groups."""

    is_of_class: Tensor

    def __init__(self, fold: Fold) -> None:
        super().__init__()
        self.other = int(fold.groups.max()) + 1
        self.encode = Encode(len(fold.probe_ids))
        self.layers = Perceptrons([self.encode.n_features, 256, 128, self.other + 1], n_members=1)
        is_of_class = torch.zeros(fold.n_classes, self.other + 1)
        is_of_class[fold.labels.cpu(), fold.groups.cpu()] = 1
        self.register_buffer("is_of_class", is_of_class)

    def logits(self, scores: Tensor) -> Tensor:
        logits: Tensor = self.layers(self.encode(scores))[0]
        return logits

    def forward(self, scores: Tensor, top: Tensor) -> Tensor:
        """Log-odds against the class `top`."""
        probabilities = self.logits(scores).softmax(dim=1)
        is_top = self.is_of_class[top]
        against = (probabilities * (1 - is_top)).sum(dim=1)
        return (against + 1e-12).log() - ((probabilities * is_top).sum(dim=1) + 1e-12).log()


def _fit_chimera_net(fold: Fold, standardise: Standardise) -> ChimeraNet:
    scores = standardise(fold.betas)
    junk = standardise(torch.cat(list(nonsense(fold.betas[:2000]).values())))

    def loss(network: ChimeraNet, rows: Tensor) -> Tensor:
        real, groups = scores[rows], fold.groups[rows]
        share = torch.empty_like(real[:, :1]).uniform_(0.2, 0.6)
        chimeras = torch.where(torch.rand_like(real) < share, real.roll(1, 0), real)
        mixed = groups.masked_fill(groups != groups.roll(1), network.other)
        fakes = junk[torch.randint(len(junk), (len(rows) // 4,), device=junk.device)]
        targets = torch.cat([groups, mixed, groups.new_full((len(fakes),), network.other)])
        batch = hide_some(jitter(torch.cat([real, chimeras, fakes]), 0.15))
        return cross_entropy(network.logits(batch), targets)

    network = ChimeraNet(fold).to(scores.device)
    # Longer training only memorises a small cohort.
    n_epochs = min(60, 15 + len(scores) // 50)
    schedule = Schedule(learning_rate=3e-3, weight_decay=0.1, max_epochs=n_epochs)
    return train(network, schedule, weights=fold.weights, loss=loss)


class Novelty(nn.Module):
    """How unlike the class `top` a sample is."""

    def __init__(self, fold: Fold) -> None:
        super().__init__()
        self.standardise = Standardise(fold.betas)
        self.clusters = Clusters(self.standardise(fold.betas), fold)
        self.chimeras = _fit_chimera_net(fold, self.standardise)

    def forward(self, betas: Tensor, top: Tensor) -> Tensor:
        scores = self.standardise(betas)
        against = self.chimeras(scores, top).clamp(min=-_SUREST_LOG_ODDS)
        novelty: Tensor = self.clusters(scores, top) + against / _LOG_ODDS_PER_UNIT
        return novelty
