"""The installed genes: three that ship, and those in the operator's folder."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from oncoserve.errors import InputError, OncoserveError
from oncoserve.sequences.bases import differing
from oncoserve.sequences.calling import MIN_IDENTITY
from oncoserve.sequences.panel import PANEL
from schemas.sequence import Reference

SHIPPED = Path(__file__).with_name("shipped")


def checksum(cds: str) -> str:
    return hashlib.sha256(cds.encode()).hexdigest()


class GeneFolder:
    """One JSON file a gene. A gene here takes the place of the shipped one."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "genes"

    def stamp(self) -> list[tuple[str, int, int]]:
        """Changes whenever a gene is added or replaced."""
        found = [(path.name, path.stat()) for path in sorted(self._folder.glob("*.json"))]
        return [(name, status.st_ino, status.st_mtime_ns) for name, status in found]

    def load(self) -> dict[str, Reference]:
        """Panel genes come first, and so win a read that fits a lab's own gene equally."""
        paths = [*sorted(SHIPPED.glob("*.json")), *sorted(self._folder.glob("*.json"))]
        found = {reference.gene: reference for reference in map(_read, paths)}
        return {gene: found[gene] for gene in PANEL if gene in found} | found

    def install(self, references: Sequence[Reference], *, replace: bool) -> list[str]:
        """Installs all or none, and says for each whether it was added, updated or replaced."""
        installed = self.load()
        outcomes = []
        for reference in references:
            outcomes.append(_outcome(reference, installed, replace=replace))
            installed[reference.gene] = reference
        self._folder.mkdir(parents=True, exist_ok=True)
        for reference, outcome in zip(references, outcomes, strict=True):
            if outcome != "unchanged":
                # A running service sees the old file or the new one, never half of it.
                handle, scratch = tempfile.mkstemp(dir=self._folder, suffix=".part")
                with os.fdopen(handle, "w", encoding="utf-8") as file:
                    file.write(reference.model_dump_json(indent=1) + "\n")
                Path(scratch).chmod(0o644)
                Path(scratch).replace(self._folder / f"{reference.gene}.json")
        return outcomes


def _read(path: Path) -> Reference:
    try:
        return Reference.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise OncoserveError(f"{path} is damaged. Delete it and add the gene again.") from error


def _outcome(new: Reference, installed: dict[str, Reference], *, replace: bool) -> str:
    """A sample installed by mistake would make its own variant `Normal`, so changes are guarded."""
    for other in installed.values():
        if other.gene == new.gene:
            continue
        if other.gene.lower() == new.gene.lower():
            raise InputError(f"{new.gene} differs from the installed {other.gene} only in case.")
        if len(other.cds) == len(new.cds) and (
            len(differing(other.cds, new.cds)) <= (1 - MIN_IDENTITY) * len(new.cds)
        ):
            raise InputError(f"{new.gene} is too like {other.gene} for reads to tell them apart.")
    old = installed.get(new.gene)
    if old is None:
        return "added"
    if old.cds == new.cds:
        return "updated" if new.junctions is not None and new != old else "unchanged"
    if not replace:
        raise InputError(
            f"{new.gene} is installed with another sequence. If this one is the reference, and "
            "not a sample, add it with --replace."
        )
    return "replaced"
