"""Which sample a record belongs to. A header may name a sample, or only say what the bases are."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from oncoserve.errors import InputError, quoted
from oncoserve.sample_ids import name_samples

# Accessions, HGVS names, and what sequence editors call a record that has no name.
_DESCRIPTIVE = r"""
    [NX][MCGR]_\d+[.\d:c-]* | ENS[TG][\d.]+ | CCDS[\d.]+ | LRG_\d+(t\d+)? | gi\|\d+ | ref | lcl
    | [cp]\.[^\s|]+ | (seq|sequence|read|query|contig|exon)_?\d*
    | cds | mrna | cdna | dna | wt | mutant | consensus | untitled | exported | forward | reverse
"""
# `Patient 1` and `Patient 2` are two samples, not one named `Patient`.
_NEEDS_NEXT_WORD = re.compile(r"(?i)(patient|sample|specimen|case|subject|tumou?r)\W*")


def name_records(
    headers: Sequence[str | None],
    *,
    genes: Collection[str],
    requested: str | None,
    file_stem: str | None,
) -> list[str | None]:
    """A record goes by its header's first word. Several records may be of one sample."""
    symbols = "|".join(map(re.escape, genes))
    descriptive = re.compile(
        rf"(?ix) (?<![^\s_|]) (({symbols})([\s_-][A-Z]\d+[A-Z*])? | {_DESCRIPTIVE}) (?![^\s_|])"
    )

    def sample_in(text: str | None) -> str:
        return descriptive.sub("", text or "").strip(" \t_|")

    names = _first_words(headers, [sample_in(header) for header in headers])
    if requested is None and len(names) > 1:
        if None in names:
            raise InputError(f"Record {names.index(None) + 1} of {len(names)} has no name.")
        return name_samples(names, requested=None, file_stem=None)
    if requested is None:
        # `>KRAS` in `P17.fasta` is sample P17.
        own = None if file_stem and not sample_in(names[0]) else names[0]
        return name_samples([own], requested=None, file_stem=file_stem)

    [checked] = name_samples([None], requested=requested, file_stem=None)
    for header, name in zip(headers, names, strict=True):
        if checked in (name, header, sample_in(name)) or (len(names) == 1 and not sample_in(name)):
            continue
        if len(names) > 1:
            raise InputError(
                f"sample_id names one sample, and the input holds {len(names)} records. Leave it "
                "out, or start each header with it."
            )
        raise InputError(
            f"sample_id is {quoted(requested)}, but the header names {quoted(name or '')}."
        )
    return [checked] * len(names)


def _first_words(headers: Sequence[str | None], samples: Sequence[str]) -> list[str | None]:
    """The whole header, where its first word would make two samples one."""
    words = [header.split()[0] if header else None for header in headers]
    meanings = defaultdict(set)
    for word, sample in zip(words, samples, strict=True):
        meanings[word].add(sample)
    return [
        " ".join(header.split())
        if header and word and (len(meanings[word]) > 1 or _NEEDS_NEXT_WORD.fullmatch(word))
        else word
        for header, word in zip(headers, words, strict=True)
    ]
