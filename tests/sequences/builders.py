"""Synthetic inputs, and a reading of HGVS names that shares no code with the product."""

import io
import random
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

from Bio import SeqIO
from Bio.Data.IUPACData import ambiguous_dna_values
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

from oncoserve.bundles import read_bundle
from oncoserve.registry import STARTERS
from oncoserve.sequences.classifier import SequenceClassifier
from oncoserve.sequences.references import GeneFolder
from oncoserve.streams import Source

NO_HOME = Path(__file__).with_name("no-such-home")
SHIPPED = GeneFolder(NO_HOME).load()
KRAS, TP53, CDKN2A = (SHIPPED[gene].cds for gene in ("KRAS", "TP53", "CDKN2A"))

_CODE_OF = {frozenset(bases): code for code, bases in ambiguous_dna_values.items() if code != "X"}


@cache
def classifier(home=NO_HOME):
    return SequenceClassifier([read_bundle(STARTERS / "lung-genes")], home)


def answers(text, *, home=NO_HOME, name=None, **options):
    source = Source(io.BytesIO(text if isinstance(text, bytes) else text.encode()), name)
    return [result.prediction for result in classifier(home).classify([source], **options)]


def answer(text, **options):
    [prediction] = answers(text, **options)
    return prediction


def names(prediction):
    return [variant.hgvs_c for variant in prediction.variants]


def ranges(prediction):
    return [(part.start, part.end) for part in prediction.covered]


def random_bases(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def random_cds(length, seed):
    codons = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"]
    sense = [codon for codon in codons if codon not in ("TAA", "TAG", "TGA")]
    return "ATG" + "".join(random.Random(seed).choices(sense, k=length // 3 - 2)) + "TGA"


def reverse(sequence):
    return str(Seq(sequence).reverse_complement())


def mixed(first, second):
    """What a Sanger base caller writes for two alleles."""
    return "".join(_CODE_OF[frozenset(pair)] for pair in zip(first, second, strict=False))


def mutate(cds, *hgvs_names):
    """The names go from 5' to 3'."""
    for name in reversed(hgvs_names):
        first, last, change = re.fullmatch(r"c\.(\d+)(?:_(\d+))?(.+)", name).groups()
        start, end = int(first) - 1, int(last or first)
        if change == "dup":
            cds = cds[:end] + cds[start:]
        elif change.startswith("ins"):
            assert end == start + 2
            cds = cds[: start + 1] + change[3:] + cds[start + 1 :]
        elif change.startswith("del"):
            cds = cds[:start] + change[6:] + cds[end:]
        else:
            assert cds[start] == change[0]
            cds = cds[:start] + change[2] + cds[end:]
    return cds


def intron(length, seed):
    return "GTAAGT" + random_bases(length - 12, seed) + "TTTCAG"


def genomic(cds, junctions):
    edges = [0, *junctions, len(cds)]
    exons = [cds[start:end] for start, end in pairwise(edges)]
    return exons[0] + "".join(intron(300, i) + exon for i, exon in enumerate(exons[1:]))


def genbank(gene, accession, cds, *, junctions=(), utr5="GCCGCCACC", utr3="GGCCTTAAGGCCTAACTAA"):
    """A RefSeq-like transcript, written by Biopython."""
    bases = utr5 + cds + utr3
    record = SeqRecord(
        Seq(bases), accession, accession.split(".")[0], annotations={"molecule_type": "mRNA"}
    )
    edges = [0, *(len(utr5) + at for at in junctions), len(bases)]
    record.features = [
        SeqFeature(SimpleLocation(len(utr5), len(utr5 + cds)), "CDS", qualifiers={"gene": [gene]}),
        *(SeqFeature(SimpleLocation(*pair), "exon") for pair in pairwise(edges)),
    ]
    text = io.StringIO()
    SeqIO.write(record, text, "genbank")
    return text.getvalue()
