"""Takes in a request's files, raw or multipart, without holding large ones in memory."""

import re
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from pathlib import PureWindowsPath
from tempfile import SpooledTemporaryFile
from types import TracebackType
from typing import IO, Self, cast

from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header
from starlette.requests import Request

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import MIB, REQUEST_LIMITS
from oncoserve.streams import Source
from service.bodies import SMALL_BODY_BYTES, declared_size, receive
from service.capacity import Capacity, busy
from service.live import LiveSource, LiveStream
from service.settings import Settings

FILE_FIELD = "file"
SHEET_FIELD = "sheet"
_SHEET_BYTES = 16 * MIB
_MOST_FIELDS = 20
_SMALL_TEXT_BYTES = 32 * 1024
_LIVE_BYTES = MIB
_TEXT = re.compile(rb"[\s -~]*")


class Upload:
    """The parts of one request. Their storage is private, has no name, and ends with it."""

    def __init__(self, capacity: Capacity, settings: Settings) -> None:
        self.sources: list[Source] = []
        self.sheet: Source | None = None
        self.live: LiveStream | None = None
        self.fields: list[tuple[str, bytearray]] = []
        self._capacity = capacity
        self._settings = settings
        self._in_memory = self._on_disk = 0
        self._write: Callable[[bytes | bytearray], None] = self._write_file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._capacity.memory.left += self._in_memory
        self._capacity.disk.left += self._on_disk
        for source in filter(None, [*self.sources, self.sheet]):
            source.stream.close()

    @property
    def is_small_text(self) -> bool:
        """Then it is quick to score. A small gzip or workbook need not be."""
        stream = self.sources[0].stream
        if self.live or self.sheet or len(self.sources) > 1 or stream.tell() > _SMALL_TEXT_BYTES:
            return False
        stream.seek(0)
        return _TEXT.fullmatch(stream.read(8)) is not None

    async def receive(
        self, request: Request, *, fields: Collection[str], on_live: Callable[[], None] | None
    ) -> None:
        """`fields` names the options that a form may have.

        With `on_live`, a large text is not stored if a thread is spare: it is called to read it.
        """
        if self._capacity.memory.take(size := declared_size(request)):
            self._in_memory = size
        content_type, options = parse_options_header(request.headers.get("content-type", ""))
        most = REQUEST_LIMITS.body_bytes
        if content_type != "multipart/form-data":
            await receive(
                request, partial(self._take_raw, size, on_live), self._settings, most=most
            )
            return None if self.sources else self._start_file(None)
        try:
            with PushMultipartParser(options.get("boundary", "")) as parser:

                def take(chunk: bytes) -> None:
                    for event in parser.parse(chunk):
                        if isinstance(event, MultipartSegment):
                            self._start_part(event, fields)
                        elif event:
                            self._write(event)

                await receive(request, take, self._settings, most=most)
        except MultipartError as error:
            raise InputError(f"The multipart body is not valid: {error}") from error
        if not self.sources:
            raise InputError(f"The form has no field named {FILE_FIELD!r}.")
        return None

    def _take_raw(
        self, size: int, on_live: Callable[[], None] | None, chunk: bytes
    ) -> Awaitable[None] | None:
        if self.live:
            return self.live.feed(chunk)
        if not self.sources:
            is_large_text = size > _LIVE_BYTES and len(chunk) >= 8 and _TEXT.fullmatch(chunk[:8])
            if on_live and is_large_text and self._capacity.has_spare_thread:
                self.live = LiveStream(size, chunk)
                self.sources.append(LiveSource(cast("IO[bytes]", self.live)))
                on_live()
                return None
            self._start_file(None)
        self._write_file(chunk)
        return None

    def _start_part(self, part: MultipartSegment, fields: Collection[str]) -> None:
        # Some clients send the whole path, with either kind of slash.
        file_name = PureWindowsPath(part.filename or "").name or None
        if part.name == FILE_FIELD:
            self._start_file(file_name)
            self._write = self._write_file
        elif part.name == SHEET_FIELD and self.sheet is None:
            self.sheet = self._new_source(file_name)
            self._write = self._write_sheet
        elif part.name in fields and len(self.fields) < _MOST_FIELDS:
            self.fields.append((part.name, bytearray()))
            self._write = self._write_field
        else:
            raise InputError(
                f"The form has an unknown or repeated field {quoted(part.name or '')}. Its fields "
                f"are {', '.join([FILE_FIELD, SHEET_FIELD, *fields])}."
            )

    def _start_file(self, name: str | None) -> None:
        if len(self.sources) == REQUEST_LIMITS.files:
            raise LimitError(f"The upload has over {REQUEST_LIMITS.files} files.")
        self.sources.append(self._new_source(name))

    def _new_source(self, name: str | None) -> Source:
        # With no memory set aside for it, a request gets one small allowance for all its files.
        size = self._in_memory or SMALL_BODY_BYTES // (1 + len(self.sources))
        return Source(SpooledTemporaryFile(size), name)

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
