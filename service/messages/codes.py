"""The standard codes that the messages use. LOINC is copyright Regenstrief Institute, Inc."""

from typing import NamedTuple


class System(NamedTuple):
    hl7: str
    fhir: str


class Code(NamedTuple):
    code: str
    display: str
    system: System | None = None  # None is the site's own.


LOINC = System("LN", "http://loinc.org")
HGNC = System("HGNC", "http://www.genenames.org")
REFSEQ = System("RefSeq-T", "http://www.ncbi.nlm.nih.gov/refseq")
HGVS_C = System("HGVS.c", "http://varnomen.hgvs.org")
HGVS_P = System("HGVS.p", HGVS_C.fhir)
SEQUENCE_ONTOLOGY = System("SO", "http://www.sequenceontology.org")
_YES_NO = System("HL70136", "http://terminology.hl7.org/CodeSystem/v2-0136")

YES = Code("Y", "Yes", _YES_NO)
NO = Code("N", "No", _YES_NO)

GENETIC_REPORT = Code("51969-4", "Genetic analysis report", LOINC)
VARIANT_ASSESSMENT = Code("69548-6", "Genetic variant assessment", LOINC)
GENE_STUDIED = Code("48018-6", "Gene studied [ID]", LOINC)
TRANSCRIPT = Code("51958-7", "Transcript reference sequence [ID]", LOINC)
RANGE_EXAMINED = Code("51959-5", "Range(s) of DNA sequence examined", LOINC)
DNA_CHANGE = Code("48004-6", "DNA change (c.HGVS)", LOINC)
PROTEIN_CHANGE = Code("48005-3", "Amino acid change (pHGVS)", LOINC)
DNA_CHANGE_TYPE = Code("48019-4", "DNA change type", LOINC)
SOURCE_CLASS = Code("48002-0", "Genomic source class [Type]", LOINC)
ALLELIC_STATE = Code("53034-5", "Allelic state", LOINC)

PRESENT = Code("LA9633-4", "Present", LOINC)
ABSENT = Code("LA9634-2", "Absent", LOINC)
NO_CALL = Code("LA18198-4", "No call", LOINC)
UNKNOWN_ORIGIN = Code("LA18197-6", "Unknown genomic origin", LOINC)
HETEROZYGOUS = Code("LA6706-1", "Heterozygous", LOINC)

GENES = {
    symbol: Code(f"HGNC:{number}", symbol, HGNC)
    for symbol, number in {
        "CDKN2A": 1787,
        "EGFR": 3236,
        "KMT2C": 13726,
        "KMT2D": 7133,
        "KRAS": 6407,
        "NF1": 7765,
        "SMARCA4": 11100,
        "STK11": 11389,
        "TP53": 11998,
        "ZNF521": 24605,
    }.items()
}

SEQUENCE_TERMS = {
    term: Code(f"SO:{number}", term, SEQUENCE_ONTOLOGY)
    for term, number in {
        "substitution": "1000002",
        "deletion": "0000159",
        "duplication": "1000035",
        "insertion": "0000667",
        "delins": "1000032",
        "frameshift_variant": "0001589",
        "inframe_deletion": "0001822",
        "inframe_insertion": "0001821",
        "missense_variant": "0001583",
        "start_lost": "0002012",
        "stop_gained": "0001587",
        "stop_lost": "0001578",
        "stop_retained_variant": "0001567",
        "synonymous_variant": "0001819",
    }.items()
}
