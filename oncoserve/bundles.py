"""Model bundles: a manifest and the files that it lists, checked as they are read."""

import hashlib
import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from oncoserve.errors import BundleError
from oncoserve.limits import MIB
from schemas.kinds import MANIFESTS
from schemas.manifest import FORMAT_VERSION, Manifest
from schemas.prediction import ModelRef

MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.onnx"
_MAX_BYTES = 512 * MIB

M = TypeVar("M", bound=Manifest, covariant=True)
N = TypeVar("N", bound=Manifest)


@dataclass(frozen=True)
class Bundle(Generic[M]):
    """Held in memory, so that what was checked is what serves, whatever happens on disk."""

    manifest: M
    files: Mapping[str, bytes]

    @cached_property
    def ref(self) -> ModelRef:
        checksum = _sha256(self.files[MANIFEST_FILE])
        return ModelRef(name=self.manifest.name, version=self.manifest.version, sha256=checksum)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            (folder / name).write_bytes(content)


class _Format(BaseModel):
    """Read first: a newer manifest may differ in any other field."""

    format_version: int
    kind: str = ""


def build_bundle(manifest: N, files: Mapping[str, bytes]) -> Bundle[N]:
    checksums = {name: _sha256(content) for name, content in files.items()}
    manifest = manifest.model_copy(update={"checksums": checksums})
    text = manifest.model_dump_json(indent=1) + "\n"
    return Bundle(manifest, {**files, MANIFEST_FILE: text.encode()})


def read_bundle(folder: Path) -> Bundle[Manifest]:
    try:
        return parse_bundle(lambda name: _read_file(folder / name))
    except (OSError, BundleError) as error:
        raise BundleError(f"{folder} is not a usable model bundle: {error}") from error


def parse_bundle(read: Callable[[str], bytes]) -> Bundle[Manifest]:
    """`read` gives a file by its name."""
    files = {MANIFEST_FILE: read(MANIFEST_FILE)}
    manifest = _parse_manifest(files[MANIFEST_FILE])
    for name, checksum in manifest.checksums.items():
        files[name] = read(name)
        if _sha256(files[name]) != checksum:
            raise BundleError(f"{name} does not match its checksum")
        if sum(map(len, files.values())) > _MAX_BYTES:
            raise BundleError(f"it is over {_MAX_BYTES // MIB} MiB")
    return Bundle(manifest, files)


def _read_file(path: Path) -> bytes:
    """A link could lead to any file of this machine, and a device or a pipe might never end."""
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
        raise BundleError(f"{path.name} is not a plain file of up to {_MAX_BYTES // MIB} MiB")
    return path.read_bytes()


def _parse_manifest(text: bytes) -> Manifest:
    try:
        head = _Format.model_validate_json(text)
        if head.format_version > FORMAT_VERSION or head.kind not in MANIFESTS:
            raise BundleError(
                f"it has format {head.format_version} and kind {head.kind!r}, and this release "
                f"reads format {FORMAT_VERSION} of {', '.join(MANIFESTS)}; upgrade oncoserve"
            )
        manifest = MANIFESTS[head.kind].model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise BundleError(f"{MANIFEST_FILE}: {field} {first['msg']}") from error
    if GRAPH_FILE not in manifest.checksums:
        raise BundleError(f"{MANIFEST_FILE} lists no {GRAPH_FILE}")
    return manifest


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
