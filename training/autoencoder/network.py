"""The deep autoencoder: RBMs, unrolled and fine-tuned, and then a softmax head on the code."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from training.annotation import Annotation
from training.augment import Lessons
from training.autoencoder.front import Front
from training.autoencoder.retrieval import Retrieval
from training.autoencoder.stages import Stages
from training.fitting import Schedule, train
from training.impute.choice import choose_imputer
from training.method import Classifier, Fit, Fold
from training.rbm import decoder_of, encoder_of, fit_stack
from training.validation import set_aside

_HIDDEN_UNITS = 400
_RECONSTRUCTION = Schedule(learning_rate=2e-3, weight_decay=0.1, max_epochs=10, decay_per_epoch=0.8)
_CLASSIFICATION = Schedule(learning_rate=5e-3, weight_decay=0.1, max_epochs=0, decay_per_epoch=0.98)
_LAST_EPOCHS = 15
_VALIDATION_SHARE = 9 / (75 + 9)


class AutoencoderClassifier(Classifier):
    extra_outputs = ("code", "neighbours", "distances")
    retrieval: Retrieval

    def __init__(self, front: Front, encoder: nn.Module, n_code: int, n_classes: int) -> None:
        super().__init__()
        self.front = front
        self.encoder = encoder
        self.head = nn.Linear(n_code, n_classes)
        self.description = f"Deep autoencoder classifier, {_HIDDEN_UNITS}-{n_code}"
        if front.n_pls_components:
            self.description += f", on {front.n_pls_components} PLS components (the rank caps them)"

    def code(self, betas: Tensor) -> Tensor:
        code: Tensor = self.encoder(self.front(betas))
        return code

    def forward(self, betas: Tensor) -> Tensor:
        logits: Tensor = self.head(self.code(betas))
        return logits

    def outputs(self, betas: Tensor) -> tuple[Tensor, ...]:
        code = self.code(betas)
        return self.head(code), code, *self.retrieval(code)


def method(stages: Stages, annotation: Annotation, *, max_epochs: int) -> Fit:
    fit_imputer = choose_imputer(stages.impute, annotation)
    return lambda fold: fit_autoencoder(fold, stages, fit_imputer(fold), max_epochs=max_epochs)


def fit_autoencoder(
    fold: Fold, stages: Stages, imputer: nn.Module | None, *, max_epochs: int
) -> AutoencoderClassifier:
    n_code = stages.code_units
    front = Front(fold, stages, imputer)
    encoder = _fit_encoder(fold, front, n_code)
    network = AutoencoderClassifier(front, encoder, n_code, fold.n_classes).to(fold.betas.device)
    validation = set_aside(fold, n_members=1, with_gaps=imputer is None, share=_VALIDATION_SHARE)
    network = train(
        network,
        replace(_CLASSIFICATION, max_epochs=max_epochs),
        weights=validation.training_weights[0],
        loss=Lessons(fold).loss,
        validate=lambda network: validation.loss(network(validation.betas)),
    )
    # There is no ensemble to learn from the patients set aside, so they join for the last epochs.
    network.encoder.requires_grad_(True)
    network.head.requires_grad_(True)
    last = replace(_CLASSIFICATION, max_epochs=min(max_epochs, _LAST_EPOCHS), learning_rate=3e-3)
    network = train(network, last, weights=fold.weights, loss=Lessons(fold).loss)
    network.retrieval = Retrieval(network.code(fold.betas))
    return network


def _fit_encoder(fold: Fold, front: Front, n_code: int) -> nn.Module:
    clean = front.eval()(fold.betas)
    stack = fit_stack(clean, (_HIDDEN_UNITS, n_code), is_gaussian=True)
    front.train()
    autoencoder = train(
        nn.Sequential(encoder_of(stack), decoder_of(stack)),
        _RECONSTRUCTION,
        weights=torch.ones_like(fold.weights),
        loss=lambda network, rows: mse_loss(network(front(fold.betas[rows])), clean[rows]),
    )
    return autoencoder[0].requires_grad_(True)
