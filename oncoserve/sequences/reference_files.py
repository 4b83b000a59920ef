"""Makes checked references from a FASTA file of CDSs, or from GenBank transcripts."""

import io
import re
from collections import Counter
from pathlib import Path
from typing import Any

from Bio import SeqIO
from pydantic import ValidationError

from oncoserve.errors import InputError, quoted
from oncoserve.limits import Limits
from oncoserve.sequences.bases import BASES
from oncoserve.sequences.calling import MIN_ALIGNED
from oncoserve.sequences.hgvs import protein_of
from oncoserve.sequences.panel import PANEL
from oncoserve.sequences.records import MAX_TEXT, Record, read_records
from oncoserve.streams import open_source, text_blocks
from schemas.sequence import Reference

_TRANSCRIPT = re.compile(r"\b([NX]M_\d+|ENST\d+)(\.\d+)?\b|\bLRG_\d+t\d+\b")


def read_references(path: Path) -> list[Reference]:
    with open_source(path) as source, source.named_in_errors():
        text = "".join(text_blocks(source.stream, Limits(unpacked_bytes=MAX_TEXT)))
        return parse_references(text, source=f"added from {path.name}")


def parse_references(text: str, *, source: str) -> list[Reference]:
    records = read_records([text])
    for record in records:
        if record.problem:
            raise record.problem
    if text.lstrip().startswith("LOCUS"):
        try:
            transcripts = list(SeqIO.parse(io.StringIO(text), "genbank"))
        except ValueError as error:
            raise InputError(f"The GenBank text can't be read: {error}") from error
        references = [_from_genbank(transcript, source) for transcript in transcripts]
    else:
        references = [_from_fasta(record, source) for record in records]
    gene, count = Counter(reference.gene for reference in references).most_common(1)[0]
    if count > 1:
        raise InputError(f"{gene} is given {count} times. Keep one transcript.")
    return references


def _from_fasta(record: Record, source: str) -> Reference:
    if not record.header or _TRANSCRIPT.match(record.header):
        raise InputError("Start each header with the gene's symbol, as in `>BRAF NM_004333.6`.")
    transcript = _TRANSCRIPT.search(record.header)
    return _checked(
        record.header.split()[0],
        record.sequence,
        transcript=transcript.group() if transcript else None,
        source=source,
    )


def _from_genbank(record: Any, source: str) -> Reference:
    found = [feature for feature in record.features if feature.type == "CDS"]
    location = found[0].location if len(found) == 1 else None
    if not location or len(location.parts) > 1 or location.strand == -1:
        raise InputError(f"{quoted(record.id)} is not a transcript with one unbroken CDS.")
    start, end, bases = int(location.start), int(location.end), str(record.seq)
    exons = [feature.location for feature in record.features if feature.type == "exon"]
    # Some records list only some of their exons, which would deny the other junctions.
    is_tiled = (
        sum(max(min(exon.end, end) - max(exon.start, start), 0) for exon in exons) == end - start
    )
    junctions = sorted(int(exon.end) - start for exon in exons if start < exon.end < end)
    return _checked(
        found[0].qualifiers.get("gene", [""])[0],
        bases[start:end],
        transcript=record.id,
        source=source,
        utr5=re.split(f"[^{BASES}]", bases[:start])[-1],
        utr3=re.split(f"[^{BASES}]", bases[end:])[0],
        junctions=tuple(junctions) if is_tiled else None,
    )


def _checked(gene: str, cds: str, **fields: Any) -> Reference:
    gene = gene.upper() if gene.upper() in PANEL else gene
    if problem := _cds_problem(gene, cds):
        raise InputError(f"{quoted(gene)} is not a usable reference: {problem}.")
    try:
        return Reference(gene=gene, cds=cds, **fields)
    except ValidationError as error:
        raise InputError(
            f"{quoted(gene)} is no gene symbol: use up to 32 letters, digits, `.`, `_` and `-`."
        ) from error


def _cds_problem(gene: str, cds: str) -> str | None:
    if gene in PANEL and len(cds) != PANEL[gene].cds_length:
        accession, length = PANEL[gene]
        return f"it has {len(cds)} bases, and the CDS of {accession} has {length}"
    if cds.strip(BASES):
        return "it has an ambiguous base"
    if len(cds) < MIN_ALIGNED:
        return f"it is under {MIN_ALIGNED} bases"
    if len(cds) % 3 or not cds.startswith("ATG") or not protein_of(cds).endswith("*"):
        return "it must be whole codons, from ATG to a stop codon, with no UTR"
    if (stop := protein_of(cds).index("*") + 1) < len(cds) // 3:
        return f"codon {stop} is a stop"
    return None
