"""The whole graph of a methylation model: NaN in; probabilities and novelty out."""

from torch import Tensor, nn

from training.method import Classifier
from training.trust.calibration import Calibration
from training.trust.novelty import Novelty


class Guarded(nn.Module):
    def __init__(self, classifier: Classifier, novelty: Novelty, calibration: Calibration) -> None:
        super().__init__()
        self.classifier = classifier
        self.novelty = novelty
        self.calibration = calibration
        self.output_names = ("probabilities", "novelty", *classifier.extra_outputs)

    def forward(self, betas: Tensor) -> tuple[Tensor, ...]:
        logits, *extras = self.classifier.outputs(betas)
        missing, novelty = betas.isnan().float().mean(dim=1), self.novelty(betas, logits)
        return self.calibration(logits, missing, novelty), novelty, *extras
