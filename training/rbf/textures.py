"""The paper's comparison of its two transforms: images, power spectra and Haralick textures."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats
from skimage.feature import graycomatrix, graycoprops

from oncoserve.sequences.features import colour_image, grey_image, signals
from schemas.sequence import Reference, Transform

TRANSFORMS: tuple[Transform, ...] = get_args(Transform)
_PROPERTIES = ("contrast", "homogeneity")


def power_spectrum(sequence: str, transform: Transform) -> NDArray[np.float64]:
    """Summed over the three signals, for k = 0 to length - 1."""
    spectra = np.fft.fft(signals(sequence, transform))
    power: NDArray[np.float64] = np.square(np.abs(spectra)).sum(axis=0)
    return power


def haralick(sequence: str, transform: Transform) -> dict[str, float]:
    """Of the grey image at 256 levels, between each pixel and its right-hand neighbour."""
    image = grey_image(sequence, transform).astype(np.uint8)
    pairs = graycomatrix(image, distances=[1], angles=[0], normed=True)
    return {name: round(float(graycoprops(pairs, name)[0, 0]), 4) for name in _PROPERTIES}


def write_textures(references: Sequence[Reference], folder: Path) -> dict[str, object]:
    """Writes `GENE.png` for each gene, and returns the textures with their paired t-tests."""
    for reference in references:
        _gene_figure(reference).savefig(folder / f"{reference.gene}.png")
    genes = {r.gene: {name: haralick(r.cds, name) for name in TRANSFORMS} for r in references}
    tests = {}
    for name in _PROPERTIES if len(genes) > 1 else ():
        result = stats.ttest_rel(*([gene[t][name] for gene in genes.values()] for t in TRANSFORMS))
        tests[name] = {"t": round(float(result.statistic), 4), "p": float(f"{result.pvalue:.3g}")}
    return {"genes": genes, "paired_t_test": tests}


def _gene_figure(reference: Reference) -> Figure:
    figure = Figure(figsize=(10, 5))
    figure.subplots_adjust(hspace=0.35, wspace=0.25)
    for (above, below), transform in zip(figure.subplots(2, 2).T, TRANSFORMS, strict=True):
        above.imshow(colour_image(reference.cds, transform), aspect="auto", interpolation="nearest")
        above.set(title=f"{reference.gene}, {transform}", ylabel="window")
        power = power_spectrum(reference.cds, transform)
        # k = 0 is the base composition, and would dwarf the rest.
        below.plot(np.arange(1, len(power)), power[1:], linewidth=0.5)
        below.set(xlabel="k", ylabel="power")
    return figure
