"""Names a change after the HGVS recommendations (hgvs-nomenclature.org), in DNA and protein."""

from functools import lru_cache

from Bio.Data.IUPACData import protein_letters_1to3
from Bio.Seq import translate

from oncoserve.sequences.bases import n_shared
from oncoserve.sequences.edits import Edit, apply_edits, normalise
from schemas.sequence import Reference, Variant, VariantType

SILENT = frozenset({"synonymous_variant", "stop_retained_variant"})

_NAMES = {**protein_letters_1to3, "*": "Ter"}


def describe(edit: Edit, reference: Reference) -> Variant:
    """`edit` is normalised."""
    cds = reference.cds
    start, end = edit.start + 1, edit.end
    kind: VariantType
    if edit.duplicates(cds):
        kind, start, change = "duplication", start - len(edit.alt), "dup"
    elif edit.start == edit.end:
        kind, start, end, change = "insertion", end, start, f"ins{edit.alt}"
    elif not edit.alt:
        kind, change = "deletion", "del"
    elif start == end and len(edit.alt) == 1:
        kind, change = "substitution", f"{cds[edit.start]}>{edit.alt}"
    else:
        kind, change = "delins", f"delins{edit.alt}"
    protein, consequence = _protein_change(edit, reference)
    return Variant(
        hgvs_c=f"c.{start}{change}" if start == end else f"c.{start}_{end}{change}",
        hgvs_p=f"p.({protein})",
        type=kind,
        consequence=consequence,
        mixed=edit.mixed,
        start=start,
        end=end,
    )


@lru_cache(maxsize=64)
def protein_of(cds: str) -> str:
    """Every whole codon, with `*` for a stop."""
    return str(translate(cds[: len(cds) // 3 * 3]))


def _protein_change(edit: Edit, reference: Reference) -> tuple[str, str]:
    old = protein_of(reference.cds)
    mutant = apply_edits(reference.cds, [edit]) + reference.utr3
    if edit.start < 3 and mutant[:3] != reference.cds[:3]:
        return "Met1?", "start_lost"
    new = _mutant_protein(edit, old, mutant)
    if new == old:
        first, last = edit.start // 3, (max(edit.end, edit.start + 1) - 1) // 3
        last = min(last, len(old) - 1)
        silent = "stop_retained_variant" if last == len(old) - 1 else "synonymous_variant"
        return f"{_residues(old, min(first, last), last + 1)}=", silent

    at = n_shared(old, new)
    residue = _residues(old, at, at + 1)
    is_shifted = edit.growth % 3 != 0
    if at == len(new):  # The reference has no UTR to finish the first changed codon.
        return f"{residue}?", "stop_lost" if old[at] == "*" else "frameshift_variant"
    if old[at] == "*":
        n_added = len(new) - 1 - at if new.endswith("*") else "?"
        return f"{residue}{_NAMES[new[at]]}extTer{n_added}", "stop_lost"
    if new[at] == "*":
        if is_shifted:
            return f"{residue}Ter", "frameshift_variant"
        is_own_stop = len(new) == len(old) + edit.growth // 3
        return f"{residue}Ter", "inframe_deletion" if is_own_stop else "stop_gained"
    # A stop inside the inserted bases ends the protein before any frame can shift.
    stops_inside = new.endswith("*") and 3 * len(new) <= edit.start + len(edit.alt)
    if (
        (is_shifted and not stops_inside)
        or not new.endswith("*")
        or (len(new) > len(old) + edit.growth // 3)
    ):
        stop = len(new) - at if new.endswith("*") else "?"
        consequence = "frameshift_variant" if is_shifted else "stop_lost"
        return f"{residue}{_NAMES[new[at]]}fsTer{stop}", consequence
    if is_shifted or len(new) < len(old) + edit.growth // 3:
        end = max(at, min(-(-edit.end // 3), len(old) - 1))
        return _in_frame(Edit(at, end, new[at:]), old), "stop_gained"

    change = normalise(Edit(at, len(old) - 1, new[at:-1]), old, limit=len(old) - 1)
    if edit.growth:
        return _in_frame(
            change, old
        ), "inframe_insertion" if edit.growth > 0 else "inframe_deletion"
    return _in_frame(change, old), "missense_variant"


def _mutant_protein(edit: Edit, old: str, mutant: str) -> str:
    """Up to its first stop, if it has one. Only the codons that can differ are translated."""
    first = edit.start // 3
    after = -(-edit.end // 3)
    if edit.growth % 3 == 0 and after < len(old):
        changed = mutant[3 * first : 3 * after + edit.growth]
        protein = old[:first] + translate(changed) + old[after:]
    else:
        protein = old[:first] + translate(mutant[3 * first : len(mutant) // 3 * 3], to_stop=True)
        protein += "*" if 3 * len(protein) + 3 <= len(mutant) else ""
    return str(protein[: protein.find("*") + 1] or protein)


def _in_frame(change: Edit, protein: str) -> str:
    start, end, alt, _ = change
    added = "".join(_NAMES[residue] for residue in alt)
    if change.duplicates(protein):
        return f"{_residues(protein, start - len(alt), start)}dup"
    if start == end:
        return f"{_residues(protein, start - 1, start + 1)}ins{added}"
    if end - start == len(alt) == 1:
        return f"{_residues(protein, start, end)}{added}"
    return f"{_residues(protein, start, end)}del{'ins' if alt else ''}{added}"


def _residues(protein: str, start: int, end: int) -> str:
    return "_".join(f"{_NAMES[protein[at]]}{at + 1}" for at in sorted({start, end - 1}))
