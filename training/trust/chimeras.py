"""A network that has learnt what no class looks like, from chimeras of two samples."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from training.features import Encode, Standardise, hide_some, jitter, log_odds_against
from training.fitting import Schedule, train
from training.layers import Perceptrons
from training.method import Fold
from training.trust.nonsense import nonsense

_WIDTHS = (192, 96)
_NOISE_SD = 0.06
# Few gaps as a rule: with many, a chimera can't be told from a real sample.
_GAP_POWER = 4
_LEAST_ROWS = 4000
_RIDGE = 0.01


class ChimeraNet(nn.Module):
    """Names a sample's group, or "other" if its probes come from samples of two groups."""

    is_of_class: Tensor
    whitening: Tensor
    centres: Tensor

    def __init__(self, fold: Fold) -> None:
        super().__init__()
        self.encode = Encode(len(fold.probe_ids))
        self.body = Perceptrons([self.encode.n_features, *_WIDTHS], n_members=1)
        self.head = nn.Linear(_WIDTHS[-1], fold.n_groups + 1)
        is_of_class = torch.zeros(fold.n_classes, fold.n_groups + 1, dtype=torch.bool)
        is_of_class[fold.labels.cpu(), fold.groups.cpu()] = True
        self.register_buffer("is_of_class", is_of_class)

    def embed(self, scores: Tensor) -> Tensor:
        features: Tensor = self.body(self.encode(scores))[0].relu()
        return features

    def fit_centres(self, scores: Tensor, groups: Tensor) -> None:
        """Each group's centre in the last layer, and the spread that they share."""
        copies = -(-_LEAST_ROWS // len(scores))
        points = _directions(self.embed(_disturb(scores.repeat(copies, 1)))).double()
        members = one_hot(groups.repeat(copies)).double()
        centres = members.T @ points / members.sum(dim=0)[:, None]
        variances, axes = torch.linalg.eigh((points - members @ centres).T.cov())
        whitening = axes / (variances + _RIDGE * variances.mean() + 1e-9).sqrt()
        self.register_buffer("whitening", whitening.float())
        self.register_buffer("centres", (centres @ whitening).float())

    def forward(self, scores: Tensor, top: Tensor) -> tuple[Tensor, Tensor]:
        """The log-odds against the class `top`, and the log of a Mahalanobis distance from it."""
        features, is_top = self.embed(scores), self.is_of_class[top]
        offsets = (_directions(features) @ self.whitening)[:, None] - self.centres
        distances = offsets.square().mean(dim=2).masked_fill(~is_top[:, :-1], 1e4)
        nearest = distances.amin(dim=1).clamp(min=0.1)
        return log_odds_against(self.head(features), is_top), nearest.log()


def fit_chimera_net(fold: Fold, standardise: Standardise) -> ChimeraNet:
    scores, other = standardise(fold.betas), fold.n_groups
    some = torch.randperm(len(scores))[:2000]
    junk = standardise(torch.cat(list(nonsense(fold.betas[some]).values())))

    def loss(network: ChimeraNet, rows: Tensor) -> Tensor:
        real, groups = scores[rows], fold.groups[rows]
        share = torch.empty_like(real[:, :1]).uniform_(0.2, 0.6)
        chimeras = torch.where(torch.rand_like(real) < share, real.roll(1, 0), real)
        mixed = groups.masked_fill(groups != groups.roll(1), other)
        fakes = junk[torch.randint(len(junk), (len(rows) // 4,), device=junk.device)]
        targets = torch.cat([groups, mixed, groups.new_full((len(fakes),), other)])
        features = network.embed(_disturb(torch.cat([real, chimeras, fakes])))
        return cross_entropy(network.head(features), targets)

    # Longer training only memorises a small cohort.
    n_epochs = min(60, 15 + len(scores) // 50)
    schedule = Schedule(learning_rate=4e-3, weight_decay=0.1, max_epochs=n_epochs)
    network = train(ChimeraNet(fold).to(scores.device), schedule, weights=fold.weights, loss=loss)
    network.fit_centres(scores, fold.groups)
    return network


def _disturb(scores: Tensor) -> Tensor:
    return hide_some(jitter(scores, _NOISE_SD), power=_GAP_POWER)


def _directions(features: Tensor) -> Tensor:
    return features / features.square().sum(dim=1, keepdim=True).sqrt().clamp(min=1e-6)
