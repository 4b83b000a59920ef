"""Which of the paper's stages a model has."""

from dataclasses import dataclass

MOST_CODE_UNITS = 200
SWITCHES = {
    "scaling": "z-score, min-max scaling and the low-variance filter",
    "pls": "partial least squares",
    "sne": "stochastic neighbour embedding",
}


@dataclass(frozen=True, kw_only=True)
class Stages:
    impute: str = "masking"
    scaling: bool = True
    pls: bool = False
    sne: bool = False
    pls_components: int = 100_000  # The paper's. The rank caps it.
    code_units: int = MOST_CODE_UNITS


PRESETS = {"default": Stages(), "paper": Stages(impute="dbn", pls=True, sne=True)}
