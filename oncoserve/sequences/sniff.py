"""Tells a sequence file from a methylation file, importing no library that either needs."""

import re

from oncoserve.limits import REQUEST_LIMITS
from oncoserve.streams import Source, text_blocks

_HEAD = 4096
_COMMENTS = re.compile(r"(?m)^\s*[;#].*")
_OPENING = re.compile(r"""\s*(>|@|LOCUS\s|\{[^{]*"sequence"\s*:)""")
# Protein too, which the sequence reader refuses by name. A table has separators or decimals.
_BARE = re.compile(r"[A-Za-z0-9\s*-]+")


def holds_sequences(source: Source) -> bool:
    text = next(filter(None, text_blocks(source.stream, REQUEST_LIMITS)), "")
    head = _COMMENTS.sub("", text[:_HEAD])
    if _OPENING.match(head):
        return True
    return bool(_BARE.fullmatch(head) and head.strip()) and not re.search(r"cg\d{8}", head)
