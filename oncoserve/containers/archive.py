"""The files in a zip archive."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import MIB, Budget

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# What operating systems, Office and the GDC put beside the data.
_NO_DATA = re.compile(
    r"(^|/)(__MACOSX/|(\.|~\$)[^/]*$|(thumbs\.db|desktop\.ini|readme(\.\w+)?|manifest\.txt"
    r"|annotations\.txt|[^/]*\.(parcel|md5))$|$)",
    re.IGNORECASE,
)
_INDEX_BYTES_PER_FILE = 4096


class Archive:
    def __init__(self, stream: IO[bytes], budget: Budget) -> None:
        with _damage_named():
            self._zip = zipfile.ZipFile(_ShortReads(stream, budget.limits.files))
        budget.check_room(sum(member.file_size for member in self._zip.infolist()))
        self.is_workbook = not _WORKBOOK_PARTS.isdisjoint(self._zip.namelist())

    def files(self) -> Iterator[tuple[str, IO[bytes]]]:
        """In the archive's order, by their names without folders."""
        paths = ((m, m.filename.replace("\\", "/")) for m in self._zip.infolist())
        members = [(member, path) for member, path in paths if not _NO_DATA.search(path)]
        if not members:
            raise InputError("The zip archive holds no file of data.")
        for member, path in members:
            # zipfile unpacks a block of bzip2 or LZMA whole, however large it turns out.
            is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member.flag_bits & 1 or not is_usual:
                raise InputError(
                    f"{quoted(path)} has a password or an unusual compression. "
                    "Zip it with Deflate, and no password."
                )
            with _damage_named():
                stream = _Member(self._zip.open(member))
            yield _name(member, path.rpartition("/")[2]), io.BufferedReader(stream)


def _name(member: zipfile.ZipInfo, name: str) -> str:
    """macOS and Linux write names in UTF-8 without setting the flag that says so."""
    return name if member.flag_bits & 0x800 else name.encode("cp437").decode(errors="replace")


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except (
        *(zipfile.BadZipFile, zlib.error, struct.error),
        *(EOFError, NotImplementedError, OverflowError, ValueError),
    ) as error:
        raise InputError("The zip archive is cut off or damaged. Send the whole file.") from error


class _View(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_SET and not 0 <= offset < 1 << 40:
            raise ValueError("The offset is outside the archive.")
        return self._stream.seek(offset, whence)


class _ShortReads(_View):
    """zipfile reads an archive's index at once, and then takes 10 times its size in memory."""

    def __init__(self, stream: IO[bytes], n_files: int) -> None:
        super().__init__(stream)
        self._n_files = n_files

    def read(self, size: int = -1) -> bytes:
        if size > max(2 * MIB, self._n_files * _INDEX_BYTES_PER_FILE):
            raise LimitError(f"The input has over {self._n_files:,} files.")
        return self._stream.read(size)


class _Member(_View):
    """Damage shows only as a file is read."""

    def readinto(self, buffer: Any) -> int:
        with _damage_named():
            content = self._stream.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)
