"""Which of the paper's stages a model has."""

from dataclasses import dataclass, replace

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

    @property
    def description(self) -> str:
        imputation = [] if self.impute == "masking" else [f"{self.impute} imputation"]
        return ", ".join(imputation + [name for name in SWITCHES if getattr(self, name)]) or "none"


PRESETS = {"default": Stages(), "paper": Stages(impute="dbn", pls=True, sne=True)}


def to_compare(own: Stages) -> list[Stages]:
    """The autoencoder alone, with each stage in turn, with all of the paper's, and with `own`."""
    bare = replace(own, impute="masking", scaling=False, pls=False, sne=False)
    imputers = [replace(bare, impute=name) for name in ("dbn", "regression", "mean")]
    switches = [replace(bare, scaling=True), replace(bare, pls=True), replace(bare, sne=True)]
    paper = replace(bare, impute="dbn", scaling=True, pls=True, sne=True)
    return list(dict.fromkeys([bare, *imputers, *switches, paper, own]))
