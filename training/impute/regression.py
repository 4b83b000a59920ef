"""The pan-cancer paper's imputation: simple linear regression on correlated probes."""

import torch
from torch import Tensor, nn

from training.features import nan_mean, nan_sd
from training.method import Fold

_N_PREDICTORS = 8
_PROBES_AT_ONCE = 1000


class Regression(nn.Module):
    """Each predictor that is present gives an estimate, and the better ones weigh more."""

    mean: Tensor
    sd: Tensor
    predictors: Tensor
    correlations: Tensor

    def __init__(self, betas: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", nan_mean(betas))
        self.register_buffer("sd", nan_sd(betas).clamp(min=1e-3))
        scores = ((betas - self.mean) / self.sd).nan_to_num(0.0)
        predictors, correlations = [], []
        for start in range(0, scores.shape[1], _PROBES_AT_ONCE):
            block = scores[:, start : start + _PROBES_AT_ONCE].T @ scores / len(scores)
            block.diagonal(start).zero_()
            best = block.abs().topk(min(_N_PREDICTORS, block.shape[1]), dim=1).indices
            predictors.append(best)
            correlations.append(block.gather(1, best).clamp(-0.999, 0.999))
        self.register_buffer("predictors", torch.cat(predictors))
        self.register_buffer("correlations", torch.cat(correlations))

    def forward(self, betas: Tensor) -> Tensor:
        scores = ((betas - self.mean) / self.sd)[..., self.predictors]
        is_absent = scores.isnan()
        explained = self.correlations.square()
        weights = (explained / (1 - explained)) * (1 - is_absent.float())
        estimates = self.correlations * scores.masked_fill(is_absent, 0.0)
        estimate = (weights * estimates).sum(dim=-1) / weights.sum(dim=-1).clamp(min=1e-6)
        return torch.where(betas.isnan(), (self.mean + self.sd * estimate).clamp(0, 1), betas)


def fit_regression(fold: Fold) -> Regression:
    return Regression(fold.betas)
