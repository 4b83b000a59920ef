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
        # In single precision the product would lose the digits of a small distance.
        codes, new = self.codes.double(), code.double()
        squares = codes.square().sum(dim=1) - 2 * new @ codes.T + new.square().sum(1, keepdim=True)
        nearest = squares.topk(min(_N_NEIGHBOURS, len(codes)), dim=1, largest=False)
        return nearest.indices, nearest.values.float().clamp(min=0).sqrt()
