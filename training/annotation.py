"""Reads what is known of each probe: its gene, and the sequence around it."""

from dataclasses import dataclass, field
from pathlib import Path

from oncoserve.errors import InputError

_GENE_COLUMNS = ("gene_symbol", "nearest_tss_gene")
_SEQUENCE_COLUMNS = ("top_genomic_seq", "top_genomic_seq_27k")


@dataclass(frozen=True)
class Annotation:
    genes: dict[str, str] = field(default_factory=dict)
    sequences: dict[str, str] = field(default_factory=dict)


def read_annotation(path: Path | None) -> Annotation:
    if path is None:
        return Annotation()
    from pyarrow import ArrowException, parquet

    try:
        table = parquet.read_table(path)
        probe_ids = table["probe_id"].to_pylist()
    except (ArrowException, KeyError) as error:
        raise InputError(f"{path} is not a Parquet file with a column probe_id.") from error

    def by_probe(names: tuple[str, ...]) -> dict[str, str]:
        name = next((name for name in names if name in table.column_names), None)
        values = table[name].to_pylist() if name else []
        return {probe: value for probe, value in zip(probe_ids, values, strict=False) if value}

    return Annotation(by_probe(_GENE_COLUMNS), by_probe(_SEQUENCE_COLUMNS))
