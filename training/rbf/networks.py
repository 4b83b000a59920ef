"""The paper's two classifiers. Both are fitted by least squares to one-hot targets."""

import copy

import torch
from torch import Tensor, nn

# A neuron that adds less would need weights so large that rounding decides the output.
_NEGLIGIBLE = 1e-12


class Classifier(nn.Module):
    def raw(self, inputs: Tensor) -> Tensor:
        """The outputs that were fitted to the targets."""
        raise NotImplementedError

    def forward(self, inputs: Tensor) -> tuple[Tensor]:
        positive = self.raw(inputs).clamp(min=1e-6)
        return (positive / positive.sum(dim=1, keepdim=True),)


class RbfNetwork(Classifier):
    def __init__(self, centres: Tensor, weights: Tensor, *, spread: float) -> None:
        """`weights` has a row for each centre, after a first row of biases."""
        super().__init__()
        # A Python float would be exported in single precision.
        self.spread = nn.Buffer(torch.tensor(spread, dtype=torch.float64))
        self.centres = nn.Buffer(centres.double())
        self.weights = nn.Buffer(weights.double())

    def raw(self, inputs: Tensor) -> Tensor:
        # In doubles: near-identical centres get huge weights of opposite sign.
        hidden = _gaussian(inputs.double(), self.centres, self.spread)
        return (hidden @ self.weights[1:] + self.weights[0]).float()


class TanhMlp(Classifier):
    """Two hidden layers of one width, with tanh in them and in the output."""

    def __init__(self, inputs: Tensor, *, width: int, n_classes: int) -> None:
        super().__init__()
        low, high = inputs.aminmax(dim=0)
        self.middle = nn.Buffer((low + high) / 2)
        self.half_range = nn.Buffer(torch.where(high > low, (high - low) / 2, 1))
        self.layers = nn.Sequential(
            nn.Linear(inputs.shape[1], width),
            nn.Tanh(),
            nn.Linear(width, width),
            nn.Tanh(),
            nn.Linear(width, n_classes),
            nn.Tanh(),
        )

    def raw(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.layers((inputs - self.middle) / self.half_range)
        return outputs


def grow_rbf(
    inputs: Tensor, targets: Tensor, *, spread: float, goal: float, max_neurons: int
) -> RbfNetwork:
    """Adds the sample that lowers the error most as a neuron, until the MSE is at `goal`.

    This is orthogonal least squares (Chen, Cowan and Grant 1991).
    """
    inputs, targets = inputs.double(), targets.double()
    candidates = torch.unique(inputs, dim=0)
    activations = _gaussian(inputs, candidates, spread)
    # What each candidate has that the bias and the chosen neurons don't.
    novel = activations - activations.mean(dim=0)
    residual = targets - targets.mean(dim=0)
    overlaps = novel.T @ residual
    chosen: list[int] = []
    while not chosen or (residual.square().mean() > goal and len(chosen) < max_neurons):
        norms = torch.einsum("ij,ij->j", novel, novel)
        gains = torch.where(norms > _NEGLIGIBLE, overlaps.square().sum(dim=1) / norms, 0)
        if gains.max() <= _NEGLIGIBLE:
            break
        chosen.append(int(gains.argmax()))
        direction = novel[:, chosen[-1]] / norms[chosen[-1]].sqrt()
        shares, explained = direction @ novel, direction @ residual
        novel.addr_(direction, shares, alpha=-1)
        residual.addr_(direction, explained, alpha=-1)
        overlaps.addr_(shares, explained, alpha=-1)
    design = torch.cat([torch.ones(len(inputs), 1), activations[:, chosen]], dim=1)
    weights = torch.linalg.lstsq(design, targets, driver="gelsd").solution
    return RbfNetwork(candidates[chosen], weights, spread=spread)


def train_mlp(
    training: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor],
    *,
    width: int,
    epochs: int,
    seed: int,
) -> tuple[TanhMlp, float]:
    """Full-batch descent at the paper's rate. Returns the best epoch's net and validation MSE."""
    inputs, targets = training
    torch.manual_seed(seed)
    network = TanhMlp(inputs, width=width, n_classes=targets.shape[1])
    optimiser = torch.optim.SGD(network.parameters(), lr=0.1, momentum=0.9)
    best, least_error = network, float("inf")
    for _ in range(epochs):
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.mse_loss(network.raw(inputs), targets))
        gradients = [weights.grad for weights in network.parameters() if weights.grad is not None]
        optimiser.step()
        with torch.no_grad():
            error = float(nn.functional.mse_loss(network.raw(validation[0]), validation[1]))
        if error < least_error:
            best, least_error = copy.deepcopy(network), error
        if nn.utils.get_total_norm(gradients) < 1e-6:
            break
    return best, least_error


def _gaussian(inputs: Tensor, centres: Tensor, spread: Tensor | float) -> Tensor:
    squared = (
        inputs.square().sum(dim=1, keepdim=True)
        - 2 * inputs @ centres.T
        + centres.square().sum(dim=1)
    )
    # A neuron gives 0.5 at a distance of `spread`.
    return torch.exp2(-squared.clamp(min=0) / spread**2)
