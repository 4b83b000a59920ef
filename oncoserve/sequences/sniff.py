"""Tells a sequence file from a methylation file, importing no library that either needs."""

import re

from oncoserve.limits import REQUEST_LIMITS
from oncoserve.streams import NotTextError, Source, text_blocks

_HEAD = 70_000  # Past the longest metadata of an order.
_COMMENTS = re.compile(r"(?m)^[ \t]*[;#].*")
_OPENING = re.compile(r"""\s*(>|@|LOCUS\s|[\[{](?:(?!"betas"\s*:).)*"sequence"\s*:)""", re.DOTALL)
# Nothing but letters: bases, or a protein, which the sequence reader refuses by name.
_LETTERS = re.compile(r"\s*[A-Za-z]{20}[A-Za-z*\n]*")


def holds_sequences(source: Source) -> bool:
    try:
        with source.named_in_errors():
            text = next(text_blocks(source.stream, REQUEST_LIMITS, marker=None))
    except NotTextError:
        return False
    head = _COMMENTS.sub("", text[:_HEAD])
    if _OPENING.match(head) or _LETTERS.fullmatch(head):
        return True
    visible = "".join(head.upper().split())
    return sum(map(visible.count, "ACGTUN")) > 0.75 * len(visible)
