"""Tells a sequence file from a methylation file, importing no library that either needs."""

import re

from oncoserve.limits import REQUEST_LIMITS
from oncoserve.streams import NotTextError, Source, text_blocks

_HEAD = 4096
_COMMENTS = re.compile(r"(?m)^[ \t]*[;#].*")
_OPENING = re.compile(r"\s*(>|@|LOCUS\s)")
_SEQUENCE_FIELD, _BETAS_FIELD = re.compile(r'"sequence"\s*:'), re.compile(r'"betas"\s*:\s*\{')
# Nothing but letters: bases, or a protein, which the sequence reader refuses by name.
_LETTERS = re.compile(r"\s*[A-Za-z]{20}[A-Za-z*\n]*")


def holds_sequences(source: Source) -> bool:
    try:
        with source.named_in_errors():
            text = next(text_blocks(source.stream, REQUEST_LIMITS, marker=None))
    except NotTextError:
        return False
    if text.lstrip().startswith(("{", "[")):
        return bool(_SEQUENCE_FIELD.search(text)) and not _BETAS_FIELD.search(text)
    head = _COMMENTS.sub("", text[:_HEAD])
    if _OPENING.match(head) or _LETTERS.fullmatch(head):
        return True
    visible = "".join(head.upper().split())
    return sum(map(visible.count, "ACGTUN")) > 0.75 * len(visible)
