"""The paper's z-score, min-max scaling and low-variance filter."""

from torch import Tensor, nn

from training.features import nan_mean, nan_sd

_LEAST_VARIANCE = 0.01


class Scaling(nn.Module):
    """NaN stays NaN. The output is centred, as the next stage takes 0 for an average value."""

    mean: Tensor
    sd: Tensor
    low: Tensor
    span: Tensor
    kept: Tensor
    centre: Tensor

    def __init__(self, betas: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", nan_mean(betas))
        self.register_buffer("sd", nan_sd(betas).clamp(min=1e-3))
        low, high = ((betas - self.mean) / self.sd).nan_to_num(0.0).aminmax(dim=0)
        self.register_buffer("low", low)
        self.register_buffer("span", (high - low).clamp(min=1e-3))
        scaled = self._to_unit_range(betas)
        variance = nan_sd(scaled).square()
        # The better half stays in any case.
        kept = (variance >= variance.median().clamp(max=_LEAST_VARIANCE)).nonzero()[:, 0]
        self.register_buffer("kept", kept)
        self.register_buffer("centre", nan_mean(scaled)[kept])

    def _to_unit_range(self, betas: Tensor) -> Tensor:
        return ((betas - self.mean) / self.sd - self.low) / self.span

    def forward(self, betas: Tensor) -> Tensor:
        return self._to_unit_range(betas)[..., self.kept] - self.centre
