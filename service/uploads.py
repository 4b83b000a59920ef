"""Takes in a request's files, raw or multipart, without holding large ones in memory."""

import io
import re
from collections.abc import Callable, Collection
from pathlib import PureWindowsPath
from tempfile import SpooledTemporaryFile
from types import TracebackType
from typing import IO, Self, cast

from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header
from starlette.requests import Request

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import MIB, REQUEST_LIMITS
from oncoserve.streams import Source
from service.bodies import SMALL_BODY_BYTES, Body
from service.capacity import Capacity, busy
from service.live import LiveSource, LiveStream
from service.settings import Settings

Write = Callable[[bytes | bytearray], None]

FILE_FIELD = "file"
SHEET_FIELD = "sheet"
_SHEET_BYTES = 16 * MIB
_MOST_FIELDS = 20
_SMALL_TEXT_BYTES = 32 * 1024
# Eight bytes tell text from every container.
_TEXT = re.compile(rb"(?:\xef\xbb\xbf|[\s -~]{3})[\s -~]{5}")


class Upload:
    """The parts of one request. Their storage is private, has no name, and ends with it."""

    def __init__(self, request: Request, capacity: Capacity, settings: Settings) -> None:
        self.sources: list[Source] = []
        self.sheet: Source | None = None
        self.is_live = False
        self.fields: list[tuple[str, bytearray]] = []
        self._content_type = request.headers.get("content-type", "")
        self._body = Body(request, settings, most=REQUEST_LIMITS.body_bytes)
        self._capacity = capacity
        self._settings = settings
        self._in_memory = self._on_disk = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._body.close()
        if self.is_live:
            self._capacity.end_live()
        self._capacity.memory.left += self._in_memory
        self._capacity.disk.left += self._on_disk
        for source in filter(None, [*self.sources, self.sheet]):
            source.stream.close()

    @property
    def is_small_text(self) -> bool:
        """Then it is quick to score. A small gzip or workbook need not be."""
        stream = self.sources[0].stream
        if self.is_live or self.sheet or len(self.sources) > 1 or stream.tell() > _SMALL_TEXT_BYTES:
            return False
        stream.seek(0)
        return _TEXT.match(stream.read(8)) is not None

    async def receive(self, *, fields: Collection[str], may_be_live: bool) -> None:
        """`fields` names the options that a form may have. A live upload is left to its reader."""
        body = self._body
        content_type, options = parse_options_header(self._content_type)
        is_form = content_type == "multipart/form-data"
        chunk = await body.chunk()
        if may_be_live and body.can_block and not is_form and _TEXT.match(chunk):
            self.is_live = await self._capacity.begin_live()
        # Also for a live one, as JSON is read whole.
        if self._capacity.memory.take(body.declared_size):
            self._in_memory = body.declared_size
        if self.is_live:
            return self.sources.append(LiveSource(cast("IO[bytes]", LiveStream(body, chunk))))
        if is_form:
            return await self._receive_form(chunk, options.get("boundary", ""), fields)
        self._start_file(None)
        while chunk:
            self._write_file(chunk)
            chunk = await body.chunk()
        return None

    async def _receive_form(self, chunk: bytes, boundary: str, fields: Collection[str]) -> None:
        write: Write = self._write_file
        try:
            with PushMultipartParser(boundary) as parser:
                while chunk:
                    for event in parser.parse(chunk):
                        if isinstance(event, MultipartSegment):
                            write = self._start_part(event, fields)
                        elif event:
                            write(event)
                    chunk = await self._body.chunk()
        except MultipartError as error:
            raise InputError(f"The multipart body is not valid: {error}") from error
        if not self.sources:
            raise InputError(f"The form has no field named {FILE_FIELD!r}.")

    def _start_part(self, part: MultipartSegment, fields: Collection[str]) -> Write:
        # Some clients send the whole path, with either kind of slash.
        file_name = PureWindowsPath(part.filename or "").name or None
        if part.name == FILE_FIELD:
            self._start_file(file_name)
            return self._write_file
        if part.name == SHEET_FIELD and self.sheet is None:
            self.sheet = self._new_source(file_name)
            return self._write_sheet
        if part.name in fields and len(self.fields) < _MOST_FIELDS:
            self.fields.append((part.name, bytearray()))
            return self._write_field
        raise InputError(
            f"The form has an unknown or repeated field {quoted(part.name or '')}. Its fields "
            f"are {', '.join([FILE_FIELD, SHEET_FIELD, *fields])}."
        )

    def _start_file(self, name: str | None) -> None:
        if len(self.sources) == REQUEST_LIMITS.files:
            raise LimitError(f"The upload has over {REQUEST_LIMITS.files} files.")
        self.sources.append(self._new_source(name))

    def _new_source(self, name: str | None) -> Source:
        if self._in_memory:
            return Source(io.BytesIO(), name)
        # With no memory set aside for it, a request gets one small allowance for all its files.
        return Source(SpooledTemporaryFile(SMALL_BODY_BYTES // (1 + len(self.sources))), name)

    def _write_file(self, chunk: bytes | bytearray) -> None:
        self._store(chunk, self.sources[-1])

    def _write_sheet(self, chunk: bytes | bytearray) -> None:
        assert self.sheet is not None
        if self.sheet.stream.tell() + len(chunk) > _SHEET_BYTES:
            raise LimitError(f"The sheet is over {_SHEET_BYTES // MIB} MiB.")
        self._store(chunk, self.sheet)

    def _write_field(self, chunk: bytes | bytearray) -> None:
        if sum(len(value) for _, value in self.fields) + len(chunk) > SMALL_BODY_BYTES:
            raise LimitError(f"The form's options are over {SMALL_BODY_BYTES // 1024} KiB.")
        self.fields[-1][1].extend(chunk)

    def _store(self, chunk: bytes | bytearray, source: Source) -> None:
        if not self._in_memory:
            limit = self._settings.spool_mib
            if self._on_disk + len(chunk) > limit * MIB:
                raise LimitError(f"The body is over {limit:g} MiB, the room for uploads.")
            if not self._capacity.disk.take(len(chunk)):
                raise busy(f"its {limit:g} MiB for uploads are in use")
            self._on_disk += len(chunk)
        source.stream.write(chunk)
