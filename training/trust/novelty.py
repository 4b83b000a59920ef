"""The out-of-distribution check, fitted apart from the classifier.

A softmax says which known class is nearest, never that none is near. Other checks do, and each
sees what the others miss: a distance catches values far from any training sample, and a network
trained against chimeras catches ordinary values in a combination that no class has.
"""

import torch
from torch import Tensor, nn

from training.features import Standardise, log_odds_against
from training.method import Fold
from training.trust.chimeras import fit_chimera_net
from training.trust.clusters import Clusters
from training.trust.shape import Shape

# Past this a network is sure, and being surer must not excuse a distance.
_SUREST_LOG_ODDS = 8.0
_LOG_ODDS_PER_UNIT = 8.0


class Novelty(nn.Module):
    """How unlike its top class a sample is. A typical one is under 0."""

    def __init__(self, fold: Fold) -> None:
        super().__init__()
        self.standardise = Standardise(fold.betas)
        self.clusters = Clusters(self.standardise(fold.betas), fold)
        self.shape = Shape(fold)
        self.chimeras = fit_chimera_net(fold, self.standardise)

    def forward(self, betas: Tensor, logits: Tensor) -> Tensor:
        scores, top = self.standardise(betas), logits.argmax(dim=1)
        chimera_doubt, distance = self.chimeras(scores, top)
        is_top = top[:, None] == torch.arange(logits.shape[1], device=top.device)
        doubts = torch.stack([chimera_doubt, log_odds_against(logits, is_top)])
        doubt = doubts.clamp(-_SUREST_LOG_ODDS, 3 * _SUREST_LOG_ODDS).sum(dim=0)
        misfit = self.clusters(scores, top) + self.shape(betas, top)
        novelty: Tensor = misfit + distance + doubt / _LOG_ODDS_PER_UNIT
        return novelty
