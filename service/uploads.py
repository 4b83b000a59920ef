"""Receives a request's body, raw or multipart, without holding a large one in memory."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from tempfile import SpooledTemporaryFile

from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header
from starlette.requests import Request

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import MIB, REQUEST_LIMITS
from oncoserve.streams import Source

_IN_MEMORY_BYTES = MIB
_FILE_FIELD = "file"


@dataclass
class Upload:
    """The files of one request. Their storage is private, has no name, and ends with it."""

    sources: list[Source] = field(default_factory=list)
    _storage: ExitStack = field(default_factory=ExitStack)

    def start_file(self, name: str | None) -> None:
        if len(self.sources) == REQUEST_LIMITS.files:
            raise LimitError(f"The upload has over {REQUEST_LIMITS.files} files.")
        # The request as a whole gets about one allowance of memory.
        size = _IN_MEMORY_BYTES // (1 + len(self.sources))
        stream = self._storage.enter_context(SpooledTemporaryFile(size))  # noqa: SIM115
        self.sources.append(Source(stream, name))

    def write(self, chunk: bytes | bytearray) -> None:
        self.sources[-1].stream.write(chunk)

    def close(self) -> None:
        self._storage.close()


@asynccontextmanager
async def receive_sources(request: Request) -> AsyncIterator[list[Source]]:
    content_type, options = parse_options_header(request.headers.get("content-type", ""))
    upload = Upload()
    try:
        if content_type == "multipart/form-data":
            await _receive_multipart(request, options.get("boundary", ""), upload)
        else:
            upload.start_file(None)
            async for chunk in _chunks(request):
                upload.write(chunk)
        yield upload.sources
    finally:
        upload.close()


async def _receive_multipart(request: Request, boundary: str, upload: Upload) -> None:
    try:
        with PushMultipartParser(boundary) as parser:
            async for chunk in _chunks(request):
                for event in parser.parse(chunk):
                    if isinstance(event, MultipartSegment):
                        upload.start_file(_file_name(event))
                    elif event:
                        upload.write(event)
    except MultipartError as error:
        raise InputError(f"The multipart body is not valid: {error}") from error
    if not upload.sources:
        raise InputError(f"The form has no field named {_FILE_FIELD!r}.")


def _file_name(part: MultipartSegment) -> str | None:
    if part.name != _FILE_FIELD:
        raise InputError(
            f"The form has a field {quoted(part.name or '')}. Files go in {_FILE_FIELD!r}, and "
            "sample_id and other options in the URL's query."
        )
    # Some clients send the whole path, with either kind of slash.
    return PureWindowsPath(part.filename or "").name or None


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    declared = int(request.headers.get("content-length", 0))
    size = 0
    _check_size(declared)
    async for chunk in request.stream():
        size += len(chunk)
        _check_size(size)
        if chunk:
            yield chunk


def _check_size(size: int) -> None:
    if size > REQUEST_LIMITS.body_bytes:
        raise LimitError(f"The body is over {REQUEST_LIMITS.body_bytes // MIB} MiB.")
