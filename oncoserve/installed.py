"""Reads the installed model bundles, and installs more."""

import logging
import tempfile
from pathlib import Path

from oncoserve.bundles import Bundle, read_bundle
from oncoserve.errors import BundleError
from oncoserve.registry import STARTERS, added_folders, highest_versions, starter_folders
from schemas.manifest import Manifest

logger = logging.getLogger(__name__)


def installed_bundles(home: Path, *, only: str | None = None) -> dict[str, Bundle[Manifest]]:
    """The serving version of each model. A broken one is reported, and nothing takes its place."""
    bundles = {}
    for name, folder in (starter_folders() | highest_versions(added_folders(home))).items():
        if only not in (None, name):
            continue
        try:
            bundle = read_bundle(folder)
            if bundle.manifest.name != name:
                raise BundleError(f"{folder} holds {bundle.manifest.name}, and not {name}.")
            bundles[name] = bundle
        except BundleError as error:
            logger.error("The model %s is not served. %s", name, error)
    return bundles


def add_bundle(bundle: Bundle[Manifest], home: Path) -> None:
    """Installs a copy. A name and version stand for one bundle, for good."""
    name, version = bundle.manifest.name, bundle.manifest.version
    target = home / "models" / name / version
    for folder in (STARTERS / name, target):
        if folder.is_dir():
            known = read_bundle(folder).ref
            if known.version == version and known != bundle.ref:
                raise BundleError(
                    f"Another bundle is installed as {name} version {version}, and a version "
                    "never changes. Give this one a new version."
                )
    if not target.is_dir():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that no worker sees half a bundle.
        with tempfile.TemporaryDirectory(dir=home) as staging:
            bundle.write(Path(staging) / version)
            (Path(staging) / version).rename(target)
