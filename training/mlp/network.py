"""Fits a small ensemble of the paper's networks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from training.augment import Lessons
from training.features import Encode, Standardise, hide_some, jitter, rescale
from training.fitting import Schedule, train
from training.layers import Perceptrons
from training.method import Classifier, Fold
from training.validation import set_aside

_NOISE_SD = 0.08
# Cohorts differ in how much noise helps a wide panel, so each member gets its own.
_WIDE_NOISE_SDS = (0.1, 0.4)
# Ensembles pay most where networks are small, and there they cost least.
_WEIGHTS_PER_ENSEMBLE = 500_000


@dataclass(frozen=True, kw_only=True)
class MlpSettings:
    hidden: tuple[int, ...] | None = None  # None is the paper's: 512 for two classes, or 256-128.
    learning_rate: float = 2e-3
    max_epochs: int = 200
    n_members: int | None = None

    def hidden_for(self, n_classes: int) -> tuple[int, ...]:
        return self.hidden or ((512,) if n_classes == 2 else (256, 128))


class Mlp(Classifier):
    def __init__(self, fold: Fold, settings: MlpSettings, imputer: nn.Module | None) -> None:
        super().__init__()
        self.imputer = imputer or nn.Identity()
        self.encode = Encode(len(fold.probe_ids))
        # Among many probes, scaling up those that barely vary would only scale up their noise.
        self.standardise = Standardise(fold.betas, least_sd=0.1 if self.encode.has_steps else 2.0)
        hidden = settings.hidden_for(fold.n_classes)
        affordable = _WEIGHTS_PER_ENSEMBLE // (self.encode.n_features * hidden[0])
        self.n_members = settings.n_members or min(5, max(2, affordable))
        self.members = Perceptrons(
            [self.encode.n_features, *hidden, fold.n_classes], n_members=self.n_members
        )
        self.description = f"MLP, {'-'.join(map(str, hidden))}, an ensemble of {self.n_members}"
        self._trains_with_gaps = imputer is None

    def member_logits(self, betas: Tensor) -> Tensor:
        scores = self._disturbed(betas) if self.training else self.standardise(self.imputer(betas))
        logits: Tensor = self.members(self.encode(scores))
        return logits

    def _disturbed(self, betas: Tensor) -> Tensor:
        """`betas` has a batch for each member."""
        if self.encode.has_steps:
            # Only for a few probes: over many, the overall level is itself a mark of the class.
            scores = jitter(self.standardise(self.imputer(rescale(betas))), _NOISE_SD)
        else:
            sds = torch.linspace(*_WIDE_NOISE_SDS, self.n_members, device=betas.device)
            scores = jitter(self.standardise(self.imputer(betas)), sds[:, None, None])
        return hide_some(scores, power=3) if self._trains_with_gaps else scores

    def forward(self, betas: Tensor) -> Tensor:
        return self.member_logits(betas).mean(dim=0)


def fit_mlp(fold: Fold, settings: MlpSettings, imputer: nn.Module | None = None) -> Mlp:
    """With no imputer, the networks learn to cope with gaps by training with random ones."""
    network = Mlp(fold, settings, imputer).to(fold.betas.device)
    validation = set_aside(fold, n_members=network.n_members, with_gaps=imputer is None)
    lessons = Lessons(fold)
    return train(
        network,
        Schedule(
            learning_rate=settings.learning_rate, weight_decay=0.3, max_epochs=settings.max_epochs
        ),
        weights=validation.training_weights,
        loss=lambda network, rows: lessons.loss(network.member_logits, rows),
        validate=lambda network: validation.loss(network.member_logits(validation.betas)),
    )
