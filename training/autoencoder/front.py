"""The stages before the autoencoder, fitted one after another."""

from torch import Tensor, nn

from training.autoencoder.pls import fit_pls
from training.autoencoder.scaling import Scaling
from training.autoencoder.sne import fit_sne
from training.autoencoder.stages import Stages
from training.features import Encode, Standardise, hide_some, jitter
from training.method import Fold

_NOISE_SD = 0.5


class Normalise(nn.Module):
    """Centres each feature, and gives them a variance of 1 between them. NaN stays NaN."""

    mean: Tensor
    sd: Tensor

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", features.nanmean(dim=0).nan_to_num(0.0))
        self.register_buffer("sd", (features - self.mean).square().nanmean().sqrt().clamp(min=1e-6))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.sd


class Front(nn.Module):
    """Betas with NaN to the autoencoder's input."""

    def __init__(self, fold: Fold, stages: Stages, imputer: nn.Module | None) -> None:
        super().__init__()
        self._trains_with_gaps = imputer is None
        self.per_probe = nn.Sequential(imputer or nn.Identity())
        values = self.per_probe(fold.betas)
        self.per_probe.append(
            Scaling(values) if stages.scaling else Standardise(values, least_sd=2)
        )
        self.per_probe.append(Normalise(self.per_probe(fold.betas)))
        values = self.per_probe(fold.betas)
        self.reduce = nn.Sequential(Encode(values.shape[1]).to(values.device))
        self.n_pls_components: int | None = None
        if stages.pls:
            pls = fit_pls(self.reduce(values), fold.labels, stages.pls_components)
            self.reduce.append(pls)
            self.n_pls_components = pls.out_features
        if stages.sne:
            self.reduce.append(Normalise(self.reduce(values)))
            self.reduce.append(fit_sne(self.reduce(values)))
        self.reduce.append(Normalise(self.reduce(values)))

    def forward(self, betas: Tensor) -> Tensor:
        values = self.per_probe(betas)
        if self.training:
            values = jitter(values, _NOISE_SD)
            values = hide_some(values) if self._trains_with_gaps else values
        features: Tensor = self.reduce(values)
        return features
