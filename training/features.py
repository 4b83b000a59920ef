"""From betas with gaps to a network's input."""

import torch
from torch import Tensor, nn

_LEAST_BETA = 0.02
_MOST_HIDDEN = 0.8
_KNOT_RANGE = 1.5
_GAIN_SD = 0.1
_SHIFT_SD = 0.15


def nan_mean(values: Tensor) -> Tensor:
    return values.nanmean(dim=0).nan_to_num(0.5)


def nan_sd(values: Tensor) -> Tensor:
    return (values - nan_mean(values)).square().nanmean(dim=0).nan_to_num(0.0).sqrt()


class Standardise(nn.Module):
    """Z-scores of logits, which spread out the differences near 0 and 1. NaN stays NaN."""

    mean: Tensor
    sd: Tensor

    def __init__(self, betas: Tensor, *, least_sd: float = 0.1) -> None:
        super().__init__()
        self.register_buffer("mean", nan_mean(_logit(betas)))
        self.register_buffer("sd", nan_sd(_logit(betas)).clamp(min=least_sd))

    def forward(self, betas: Tensor) -> Tensor:
        return (_logit(betas) - self.mean) / self.sd


def _logit(betas: Tensor) -> Tensor:
    # Runtimes differ in what their Clip does with NaN.
    bounded = betas.clamp(_LEAST_BETA, 1 - _LEAST_BETA)
    return torch.where(betas.isnan(), betas, (bounded / (1 - bounded)).log())


class Encode(nn.Module):
    """Z-scores with NaN to features without.

    A small panel gets several soft steps per probe and a flag for "missing": the network can then
    learn each probe's own ranges, and tell an absent probe from an average one. A wide panel has
    too few samples for that. There the probes present are scaled up to stand for the others.
    """

    knots: Tensor

    def __init__(self, n_probes: int, *, budget: int = 256) -> None:
        super().__init__()
        n_knots = min(7, budget // n_probes - 1)
        self.has_steps = n_knots >= 2
        self.n_features = n_probes * (n_knots + 1) if self.has_steps else n_probes
        self.register_buffer("knots", torch.linspace(-_KNOT_RANGE, _KNOT_RANGE, max(n_knots, 2)))

    def forward(self, scores: Tensor) -> Tensor:
        is_missing = scores.isnan()
        scores = scores.masked_fill(is_missing, 0.0)
        present = 1 - is_missing.float()
        if not self.has_steps:
            return scores / present.mean(dim=-1, keepdim=True).clamp(min=1 - _MOST_HIDDEN)
        slope = (len(self.knots) - 1) / (2 * _KNOT_RANGE)
        steps = ((scores[..., None] - self.knots) * slope).tanh() * present[..., None]
        return torch.cat([steps.flatten(-2), 1 - present], dim=-1)


def hide_some(values: Tensor, *, power: int = 2) -> Tensor:
    """Hides a different share of each sample's probes: mostly a few, at times most."""
    share = torch.rand_like(values[..., :1]) ** power * _MOST_HIDDEN
    return values.masked_fill(torch.rand_like(values) < share, torch.nan)


def jitter(scores: Tensor, sd: float | Tensor) -> Tensor:
    return scores + sd * torch.randn_like(scores)


def rescale(betas: Tensor) -> Tensor:
    """As another scanner or normalisation would: each sample's logits stretched and shifted."""
    gain, shift = torch.randn(2, *betas.shape[:-1], 1, device=betas.device)
    return torch.sigmoid(betas.logit(1e-3) * (1 + _GAIN_SD * gain) + _SHIFT_SD * shift)


def log_odds_against(logits: Tensor, is_for: Tensor) -> Tensor:
    """From logits, as probabilities underflow for a sample far from every class."""
    against, in_favour = logits.masked_fill(is_for, -1e4), logits.masked_fill(~is_for, -1e4)
    return against.logsumexp(dim=-1) - in_favour.logsumexp(dim=-1)
