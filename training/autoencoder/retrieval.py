"""Content retrieval: the reference samples nearest in code space."""

from torch import Tensor, nn

_N_NEIGHBOURS = 5


class Retrieval(nn.Module):
    codes: Tensor

    def __init__(self, codes: Tensor) -> None:
        super().__init__()
        self.register_buffer("codes", codes)

    def forward(self, code: Tensor) -> tuple[Tensor, Tensor]:
        """The neighbours' numbers and their Euclidean distances, nearest first."""
        closeness = 2 * code @ self.codes.T - self.codes.square().sum(dim=1)
        nearest = closeness.topk(min(_N_NEIGHBOURS, len(self.codes)), dim=1).indices
        # Measured again directly: the product above loses the digits of a small distance.
        return nearest, (self.codes[nearest] - code[:, None]).square().sum(dim=2).sqrt()
