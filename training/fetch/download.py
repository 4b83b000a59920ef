"""Downloads files. One gets its name only when it is whole; until then it can be resumed."""

import gzip
import hashlib
import logging
import re
import shutil
import threading
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from oncoserve.errors import quoted
from oncoserve.limits import MIB
from training.fetch.web import FetchError, TransientError, Web

_SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,199}")
# More than this, and the fault is the network's or the service's rather than a file's.
_MOST_FAILURES = 10
# Bytes as they are stored, since ranges and checksums count those.
_AS_STORED = {"Accept-Encoding": "identity"}

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Download:
    url: str
    name: str
    size: int
    md5: str | None = None  # Without one, a gzip file is checked by its own CRC.
    version: str = ""  # Whatever changes when the file does.

    def __post_init__(self) -> None:
        if not _SAFE_NAME.fullmatch(self.name):
            raise FetchError(f"The service's name {quoted(self.name)} is no safe name for a file.")


def look_up(web: Web, url: str, name: str) -> Download:
    """For a file that no catalogue describes."""

    def attempt() -> Download:
        with web.request("HEAD", url, headers=_AS_STORED) as response:
            size = response.headers.get("Content-Length", "")
            if not size.isdecimal():
                raise TransientError(f"{url} came with no size, so its end can't be known.")
            version = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
            return Download(url=url, name=name, size=int(size), version=version)

    return web.retrying(attempt)


def describe(downloads: Sequence[Download], folder: Path) -> str:
    size = tqdm.format_sizeof(sum(download.size for download in downloads), "B")
    needed = tqdm.format_sizeof(_bytes_needed(downloads, folder), "B")
    return f"Files: {len(downloads):,}, {size} in all, of which {needed} is still to download."


def download_all(web: Web, downloads: Sequence[Download], folder: Path, *, n_jobs: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if _bytes_needed(downloads, folder) > (free := shutil.disk_usage(folder).free):
        raise FetchError(f"{folder} has only {tqdm.format_sizeof(free, 'B')} free.")
    total, lock = sum(download.size for download in downloads), threading.Lock()
    n_failed = 0
    with (
        logging_redirect_tqdm(),
        tqdm(total=total, unit="B", unit_scale=True, disable=None) as bar,
        ThreadPoolExecutor(n_jobs) as pool,
    ):

        def advance(n_bytes: int) -> None:
            with lock:
                bar.update(n_bytes)

        futures = [pool.submit(_Transfer(web, each, folder, advance).run) for each in downloads]
        try:
            for future in as_completed(futures):
                try:
                    future.result()
                except FetchError as error:
                    logger.error("Failed: %s", error)
                    if (n_failed := n_failed + 1) == _MOST_FAILURES:
                        raise FetchError("Too many files failed. Run again to resume.") from error
        except BaseException:
            web.stopping.set()
            pool.shutdown(cancel_futures=True)
            raise
    if n_failed:
        raise FetchError(f"{n_failed} of {len(downloads):,} files failed. Run again to resume.")


class _Transfer:
    def __init__(
        self, web: Web, download: Download, folder: Path, advance: Callable[[int], None]
    ) -> None:
        self._web = web
        self._download = download
        self._path = folder / download.name
        self._partial = _partial_path(download, folder)
        self._advance = advance
        self._n_shown = 0

    def run(self) -> None:
        if _is_whole(self._path, self._download):
            self._show(self._download.size)
            return
        # Only tries that get no further count against the limit: a large file may need many.
        while True:
            n_before = _size(self._partial)
            try:
                self._web.retrying(self._attempt)
                return
            except TransientError:
                if _size(self._partial) <= n_before or self._web.stopping.is_set():
                    raise

    def _attempt(self) -> None:
        if _size(self._partial) < self._download.size:
            self._receive()
        if not _is_whole(self._partial, self._download):
            self._partial.unlink(missing_ok=True)
            raise TransientError(f"{self._download.url} does not match its size and checksum.")
        self._partial.replace(self._path)
        self._show(self._download.size)

    def _receive(self) -> None:
        url, size, offset = self._download.url, self._download.size, _size(self._partial)
        headers = _AS_STORED | ({"Range": f"bytes={offset}-{size - 1}"} if offset else {})
        with self._web.request("GET", url, headers=headers) as response:
            # The status alone doesn't tell: a server may ignore the range, or honour it with a 200.
            length = response.headers.get("Content-Length")
            if length not in (None, str(size), str(size - offset)):
                raise TransientError(f"{url} sent {length} bytes of a file of {size}.")
            is_rest = response.status_code == 206 or length == str(size - offset)
            with self._partial.open("ab" if is_rest else "wb") as file:
                for chunk in response.iter_raw():
                    if self._web.stopping.is_set():
                        raise FetchError("Stopped.")
                    file.write(chunk)
                    self._show(file.tell())
                    if file.tell() > size:
                        break

    def _show(self, n_bytes: int) -> None:
        self._advance(n_bytes - self._n_shown)
        self._n_shown = n_bytes


def _partial_path(download: Download, folder: Path) -> Path:
    """Hidden, so that no reader takes it for a sample, and named for one version of the file."""
    digest = hashlib.sha256(repr(download).encode()).hexdigest()[:12]
    return folder / f".{download.name}.{digest}.part"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _bytes_needed(downloads: Sequence[Download], folder: Path) -> int:
    return sum(
        max(each.size - _size(_partial_path(each, folder)), 0)
        for each in downloads
        if _size(folder / each.name) != each.size
    )


def _is_whole(path: Path, download: Download) -> bool:
    if not path.exists() or _size(path) != download.size:
        return False
    with path.open("rb") as file:
        if download.md5:
            md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
            return md5.hexdigest() == download.md5.lower()
        try:
            with gzip.open(file) as unpacked:
                while unpacked.read(MIB):
                    pass
        except (EOFError, gzip.BadGzipFile, zlib.error):
            return False
    return True
