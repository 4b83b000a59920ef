"""The ten lung-cancer genes of Adetiba and Olugbara 2015, and the classes that they give."""

from typing import NamedTuple


class PanelGene(NamedTuple):
    accession: str  # The RefSeq transcript to fetch.
    cds_length: int  # The paper's Table 1.


PANEL = {
    "TP53": PanelGene("NM_000546.6", 1182),
    "EGFR": PanelGene("NM_005228.5", 3633),
    "KRAS": PanelGene("NM_004985.5", 567),
    "KMT2C": PanelGene("NM_170606.3", 14736),
    "CDKN2A": PanelGene("NM_000077.5", 471),
    "NF1": PanelGene("NM_000267.3", 8457),
    "STK11": PanelGene("NM_000455.5", 1302),
    "KMT2D": PanelGene("NM_003482.4", 16614),
    "ZNF521": PanelGene("NM_015461.3", 3936),
    "SMARCA4": PanelGene("NM_003072.5", 4944),
}

DEFAULT_MODEL = "lung-genes"
NORMAL = "Normal"
PAPER_CLASSES = (
    NORMAL,
    *(f"{gene} Substitution" for gene in PANEL),
    *(f"{gene} Deletion" for gene in ("TP53", "EGFR", "STK11")),
)
