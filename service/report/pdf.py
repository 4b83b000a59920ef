"""Sets a report as one A4 page, in pure Python."""

import io
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, HRFlowable, Paragraph, Spacer, Table

from service.report import document as d
from service.report.typeface import BOLD, REGULAR, Typeface

_MARGIN = 36
_WIDTH, _HEIGHT = A4[0] - 2 * _MARGIN, A4[1] - 2 * _MARGIN
_GUTTER = 19
_NAME_WIDTH = 62
_SIZE, _SMALL, _SMALLEST = 8.5, 7.5, 5
_SCALES = (1, 0.93, 0.85, 0.75, 0.6, 0.45)
_LACKING = "[U+…] is the Unicode number of a character that this font lacks. The HTML shows it."
_BARE = [
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("FONTNAME", (0, 0), (-1, -1), REGULAR),
    *((f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
]
# Documents share the fonts, and each reads from them as it embeds its characters.
_ONE_AT_A_TIME = threading.Lock()


def render_pdf(report: d.Report) -> bytes:
    with _ONE_AT_A_TIME:
        output = io.BytesIO()
        canvas = Canvas(output, A4, invariant=True, initialFontName=REGULAR, lang="en")  # type: ignore[arg-type]
        canvas.setTitle(f"{report.title} {report.sample}")
        canvas.setSubject(report.headline)
        canvas.setAuthor("oncoserve")
        # A long report is set wider and drawn smaller, until it fits.
        for scale in _SCALES:
            page = _Setter(_WIDTH / scale).page(report)
            height = page.wrapOn(canvas, _WIDTH / scale, _HEIGHT / scale)[1]
            if height * scale <= _HEIGHT:
                break
        scale = min(scale, _HEIGHT / height)
        canvas.translate(_MARGIN, _MARGIN + _HEIGHT)
        canvas.scale(scale, scale)
        page.drawOn(canvas, 0, -height)
        canvas.save()
        return output.getvalue()


class _Setter:
    def __init__(self, width: float) -> None:
        self._width = width
        self._face = Typeface()

    def page(self, report: d.Report) -> Table:
        parts = [*self._head(report), Spacer(0, 8), self._verdict(report)]
        for row in report.rows:
            parts += [Spacer(0, 12), self._row(row)]
        parts += [Spacer(0, 10), _rule(), self._text(report.notice, font=BOLD)]
        small_print = [*report.provenance, *([_LACKING] if self._face.lacks_characters else [])]
        parts += [self._text(line, size=7, colour=d.MUTED) for line in small_print]
        return _grid([[parts]], [self._width])

    def _head(self, report: d.Report) -> Iterator[Flowable]:
        kind = self._text(f"oncoserve · {report.title}", colour=d.MUTED)
        status = self._text("Preliminary · for research use only", colour=d.MUTED, alignment=2)
        yield _grid([[kind, status]], [self._width / 2] * 2)
        size = self._size_for_one_line(report.sample, BOLD, self._width, most=17)
        yield self._text(report.sample, size=size, font=BOLD, spaceAfter=4)
        for name, value in report.order:
            size = self._size_for_one_line(value, REGULAR, self._width - _NAME_WIDTH, most=_SIZE)
            yield self._facts([(name, value)], self._width, size=size)

    def _size_for_one_line(self, text: str, font: str, width: float, *, most: float) -> float:
        """An id that is not broken over lines can be searched for and copied."""
        size = (width - 1) / stringWidth(self._face.shown(text), font, 1)
        return min(size, most) if size >= _SMALLEST else min(most, _SIZE)

    def _verdict(self, report: d.Report) -> Table:
        colour, tint = (d.BLUE, d.BLUE_TINT) if report.is_call else (d.AMBER, d.AMBER_TINT)
        lines = [
            self._text(report.headline, size=15, font=BOLD, colour=colour, spaceAfter=3),
            self._text(report.message, size=9),
            *(self._text(caution, size=9, font=BOLD, spaceBefore=2) for caution in report.cautions),
        ]
        padding = {"LEFT": 12, "RIGHT": 10, "TOP": 6, "BOTTOM": 8}
        return _grid(
            [[lines]],
            [self._width],
            ("BACKGROUND", (0, 0), (0, 0), tint),
            ("LINEBEFORE", (0, 0), (0, 0), 3, colour, "butt"),
            *((f"{side}PADDING", (0, 0), (0, 0), points) for side, points in padding.items()),
        )

    def _row(self, sections: Sequence[d.Section]) -> Table:
        width = (self._width - _GUTTER * (len(sections) - 1)) / len(sections)
        cells: list[list[Flowable]] = []
        for section in sections:
            title = self._text(section.title, size=9.5, font=BOLD)
            blocks = [part for block in section.blocks for part in self._block(block, width)]
            cells += [[title, _rule(), *blocks], []]
        return _grid([cells[:-1]], ([width, _GUTTER] * len(sections))[:-1])

    def _block(self, block: d.Block, width: float) -> list[Flowable]:
        match block:
            case d.Chart():
                return [_Chart(block, self._face)]
            case d.Facts():
                return [self._facts(block.rows, width)]
            case d.Bullets():
                style: dict[str, Any] = {
                    "size": _SMALL,
                    "leftIndent": 8,
                    "firstLineIndent": -5,
                    "spaceBefore": 1,
                }
                return [self._text(f"• {item}", **style) for item in block.items]
            case d.Table():
                head = [self._text(name, colour=d.MUTED) for name in block.head]
                rows = [[self._text(cell) for cell in row] for row in block.rows]
                lines = ("LINEBELOW", (0, 0), (-1, -1), 0.4, d.RULE)
                room = ("BOTTOMPADDING", (0, 0), (-1, -1), 1.5)
                widths = [share * width for share in block.shares]
                return [Spacer(0, 4), _grid([head, *rows], widths, lines, room)]
        if block.is_aside:
            return [
                self._text(block.text, size=_SMALL, colour=d.MUTED, spaceBefore=2, spaceAfter=5)
            ]
        return [self._text(block.text)]

    def _facts(self, rows: Sequence[tuple[str, str]], width: float, size: float = _SIZE) -> Table:
        cells = [[self._text(n, colour=d.MUTED), self._text(value, size=size)] for n, value in rows]
        return _grid(cells, [_NAME_WIDTH, width - _NAME_WIDTH])

    def _text(
        self,
        text: str,
        *,
        size: float = _SIZE,
        font: str = REGULAR,
        colour: str = d.INK,
        **more: Any,
    ) -> Paragraph:
        style = ParagraphStyle(
            "",
            fontName=font,
            fontSize=size,
            leading=size * 1.35,
            textColor=HexColor(colour),
            **more,
        )
        return Paragraph(self._face.markup(text), style)


class _Chart(Flowable):
    def __init__(self, chart: d.Chart, face: Typeface) -> None:
        super().__init__()
        self.width, self.height = chart.width, chart.height
        self._shapes = [
            shape._replace(text=face.shown(shape.text)) if isinstance(shape, d.Label) else shape
            for shape in chart.shapes
        ]

    def draw(self) -> None:
        canvas = self.canv
        canvas.setLineWidth(0.8)
        write = {
            "start": canvas.drawString,
            "middle": canvas.drawCentredString,
            "end": canvas.drawRightString,
        }
        for shape in self._shapes:
            x, y = shape.x, self.height - shape.y
            canvas.setFillColor(shape.colour)
            match shape:
                case d.Box():
                    canvas.rect(x, y - shape.height, shape.width, shape.height, stroke=0, fill=1)
                case d.Dot():
                    canvas.setStrokeColor(shape.colour)
                    canvas.setFillColor(d.WHITE if shape.is_hollow else shape.colour)
                    canvas.circle(x, y, shape.radius, fill=1)
                case d.Label():
                    canvas.setFont(BOLD if shape.is_bold else REGULAR, d.LABEL_SIZE)
                    write[shape.anchor](x, y, shape.text)


def _grid(cells: Sequence[list[Any]], widths: list[float], *style: tuple[Any, ...]) -> Table:
    return Table(cells, widths, style=[*_BARE, *style])


def _rule() -> HRFlowable:
    return HRFlowable(width="100%", thickness=0.5, color=d.RULE, spaceBefore=1.5, spaceAfter=4)
