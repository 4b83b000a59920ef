"""The PDF's font, and what becomes of text that it can't show."""

import re
import unicodedata
from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD = "NotoSans-Regular", "NotoSans-Bold"

_FONTS = [TTFont(n, str(Path(__file__).parent / "fonts" / f"{n}.ttf")) for n in (REGULAR, BOLD)]
for _font in _FONTS:
    pdfmetrics.registerFont(_font)

# Both weights have the same characters. One that leaves no mark would make two ids look alike.
_SHOWN = frozenset(
    character
    for character in map(chr, _FONTS[0].face.charToGlyph)
    if unicodedata.category(character)[0] not in "CZ"
) | {" "}


class Typeface:
    """For one document. It remembers whether a character had to be written as its number."""

    def __init__(self) -> None:
        self.lacks_characters = False

    def shown(self, text: str) -> str:
        if _SHOWN.issuperset(text):
            return text
        self.lacks_characters = True
        return "".join(c if c in _SHOWN else f"[U+{ord(c):04X}]" for c in text)

    def markup(self, text: str) -> str:
        """For a Paragraph, which reads tags and would join a run of spaces into one."""
        return re.sub("(?<= ) ", "\N{NO-BREAK SPACE}", escape(self.shown(text)))
