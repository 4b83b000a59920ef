"""What networks made of samples that they were not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from training.method import Classifier, Fold
from training.trust.calibration import Calibration, fit_calibration
from training.trust.novelty import Novelty

# Shares of the probes that are hidden at random. The service runs a model up to the last.
LEVELS = (0.0, 0.15, 0.3, 0.5, 0.625, 0.75)


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    rows: NDArray[np.intp]  # In the cohort.
    labels: NDArray[np.int64]
    # These have a first axis for LEVELS, and a second for the samples.
    logits: NDArray[np.float32]
    novelty: NDArray[np.float32]
    missing: NDArray[np.float32]

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            rows=np.concatenate([part.rows for part in parts]),
            labels=np.concatenate([part.labels for part in parts]),
            logits=np.concatenate([part.logits for part in parts], axis=1),
            novelty=np.concatenate([part.novelty for part in parts], axis=1),
            missing=np.concatenate([part.missing for part in parts], axis=1),
        )

    def take(self, picked: NDArray[np.intp]) -> Self:
        return type(self)(
            rows=self.rows[picked],
            labels=self.labels[picked],
            logits=self.logits[:, picked],
            novelty=self.novelty[:, picked],
            missing=self.missing[:, picked],
        )

    def fit_calibration(self) -> Calibration:
        labels = torch.from_numpy(self.labels).repeat(len(LEVELS))
        return fit_calibration(*self._flat(), labels)

    def probabilities(self, calibration: Calibration) -> NDArray[np.float32]:
        flat: NDArray[np.float32] = calibration(*self._flat()).numpy()
        return flat.reshape(self.logits.shape)

    def _flat(self) -> tuple[Tensor, Tensor, Tensor]:
        logits, missing, novelty = map(torch.from_numpy, (self.logits, self.missing, self.novelty))
        return logits.flatten(0, 1), missing.flatten(), novelty.flatten()


def at_each_level(betas: Tensor, *, seed: int) -> list[Tensor]:
    """The same seed hides the same values, so that methods can be compared."""
    chance = torch.rand(betas.shape, generator=torch.Generator().manual_seed(seed))
    return [betas.masked_fill(chance.to(betas.device) < level, torch.nan) for level in LEVELS]


@torch.no_grad()
def hold_out(
    classifier: Classifier, novelty: Novelty, tested: Fold, rows: NDArray[np.intp]
) -> HeldOut:
    hidden = at_each_level(tested.betas, seed=tested.seed + int(rows[0]))
    logits = [classifier(level) for level in hidden]
    novelties = [novelty(level, scores) for level, scores in zip(hidden, logits, strict=True)]
    return HeldOut(
        rows=rows,
        labels=tested.labels.cpu().numpy(),
        logits=torch.stack(logits).cpu().numpy(),
        novelty=torch.stack(novelties).cpu().numpy(),
        missing=torch.stack(hidden).isnan().float().mean(dim=2).cpu().numpy(),
    )
