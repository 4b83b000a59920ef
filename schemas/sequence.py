"""The references, manifest and answer of a gene-sequence model."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from schemas.manifest import Frozen, Manifest
from schemas.prediction import Prediction

# A symbol becomes a file name and the first word of a label, so it holds no path and no space.
GeneSymbol = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,31}$")]
Bases = Annotated[str, StringConstraints(pattern=r"^[ACGT]*$")]
Transform = Literal["z-curve", "tetrahedron"]
FeatureSet = Literal["relative", "paper"]
VariantType = Literal["substitution", "deletion", "duplication", "insertion", "delins"]


class Reference(Frozen):
    """An installed gene. Only the CDS is required: the rest sharpens calls at its edges."""

    gene: GeneSymbol
    transcript: str | None
    source: str
    cds: Bases = Field(description="From the start codon to the stop codon, both included.")
    utr5: Bases = ""
    utr3: Bases = ""
    junctions: tuple[int, ...] | None = Field(
        default=None, description="The c. position before each intron; null if unknown."
    )


class TrainedGene(Frozen):
    """A gene that the network was trained on."""

    transcript: str | None
    cds_length: int
    reference_sha256: str
    sketch: str = Field(
        pattern=r"^([0-9a-f]{8})*$",
        description="Hashes of one 21-mer in eight, to recognise the gene without its reference.",
    )


class SequenceManifest(Manifest):
    kind: Literal["sequence"] = "sequence"
    transform: Transform
    features: FeatureSet
    genes: dict[GeneSymbol, TrainedGene]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("a class is listed twice")
        return self


class CdsRange(Frozen):
    """c. positions, both included."""

    start: int
    end: int


def n_bases(ranges: Iterable[CdsRange]) -> int:
    return sum(part.end - part.start + 1 for part in ranges)


class Variant(Frozen):
    hgvs_c: str
    hgvs_p: str = Field(description="Predicted for this variant alone.")
    type: VariantType
    consequence: str = Field(description="A Sequence Ontology term.")
    mixed: bool = Field(description="The reference allele was read here too (heterozygous).")
    start: int = Field(description="The first c. position in `hgvs_c`.")
    end: int = Field(description="The last c. position in `hgvs_c`.")


class NetworkAnswer(Frozen):
    """The network's own answer. It never changes the prediction's label."""

    label: str
    scores: dict[str, float] = Field(description="Highest first; they sum to 1, uncalibrated.")
    agrees: bool = Field(description="Its label is the alignment's.")


class SequenceQc(Frozen):
    record: str | None = Field(description="The record's header in the input.")
    length: int = Field(description="Bases in the input.")
    strand: Literal["forward", "reverse"] | None = None
    identity: float | None = Field(default=None, description="A variant counts as one mismatch.")
    notes: list[str] = Field(default=[], description="What was trimmed, or is unsure.")


class SequencePrediction(Prediction):
    gene: str | None = None
    transcript: str | None = None
    reference_sha256: str | None = Field(default=None, description="Of the CDS, in upper case.")
    cds_length: int | None = None
    covered: list[CdsRange] = Field(default=[], description="The parts of the CDS that were read.")
    variants: list[Variant] = Field(default=[], description="From 5' to 3'.")
    network: NetworkAnswer | None = None
    qc: SequenceQc
