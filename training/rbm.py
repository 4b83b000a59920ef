"""A stack of restricted Boltzmann machines, trained layer by layer by contrastive divergence."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from training.fitting import draw

_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 1e-3


@dataclass(frozen=True)
class Rbm:
    weight: Tensor  # (n_hidden, n_visible)
    hidden_bias: Tensor
    visible_bias: Tensor
    is_gaussian: bool  # The visible units are z-scores, and not probabilities.

    def hidden(self, visible: Tensor) -> Tensor:
        return (visible @ self.weight.T + self.hidden_bias).sigmoid()

    def visible(self, hidden: Tensor) -> Tensor:
        mean = hidden @ self.weight + self.visible_bias
        return mean if self.is_gaussian else mean.sigmoid()


def fit_rbm(inputs: Tensor, n_hidden: int, *, is_gaussian: bool, n_epochs: int) -> Rbm:
    """CD-1 (Hinton 2002), with Adam for the steps."""
    mean = inputs.mean(dim=0)
    rbm = Rbm(
        0.01 * inputs.new_empty(n_hidden, inputs.shape[1]).normal_(),
        inputs.new_zeros(n_hidden),
        mean if is_gaussian else mean.logit(1e-3),
        is_gaussian,
    )
    parameters = [rbm.weight, rbm.hidden_bias, rbm.visible_bias]
    optimiser = torch.optim.Adam(parameters, _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    for _ in range(n_epochs):
        for rows in draw(inputs.new_ones(len(inputs))):
            data = inputs[rows]
            data_hidden = rbm.hidden(data)
            dream = rbm.visible(data_hidden.bernoulli())
            dream_hidden = rbm.hidden(dream)
            rbm.weight.grad = (dream_hidden.T @ dream - data_hidden.T @ data) / len(rows)
            rbm.hidden_bias.grad = (dream_hidden - data_hidden).mean(dim=0)
            rbm.visible_bias.grad = (dream - data).mean(dim=0)
            optimiser.step()
    return rbm


def fit_stack(
    inputs: Tensor, widths: Sequence[int], *, is_gaussian: bool, n_epochs: int = 10
) -> list[Rbm]:
    stack: list[Rbm] = []
    for width in widths:
        stack.append(
            fit_rbm(inputs, width, is_gaussian=is_gaussian and not stack, n_epochs=n_epochs)
        )
        inputs = stack[-1].hidden(inputs)
    return stack


def encoder_of(stack: Sequence[Rbm]) -> nn.Sequential:
    layers = [(_linear(rbm.weight, rbm.hidden_bias), nn.Sigmoid()) for rbm in stack]
    return nn.Sequential(*(part for layer in layers for part in layer))


def decoder_of(stack: Sequence[Rbm]) -> nn.Sequential:
    """The stack unrolled: the same weights, transposed, and from here on untied."""
    decoder = nn.Sequential()
    for rbm in reversed(stack):
        decoder.append(_linear(rbm.weight.T, rbm.visible_bias))
        if not rbm.is_gaussian:
            decoder.append(nn.Sigmoid())
    return decoder


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device=weight.device)
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer
