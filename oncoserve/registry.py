"""The installed model bundles: the starters in the wheel, and those that the operator added."""

import logging
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from oncoserve.bundles import Bundle, read_bundle
from oncoserve.errors import BundleError
from schemas.manifest import Manifest

STARTERS = Path(__file__).parent / "starters"
EXAMPLE_PROFILE = STARTERS / "synthetic_tumour.txt"

T = TypeVar("T")

logger = logging.getLogger(__name__)


def installed_bundles(home: Path) -> dict[str, Bundle[Manifest]]:
    """The serving version of each model. A broken one is reported, and nothing takes its place."""
    bundles = {}
    for name, folder in (starter_folders() | highest_versions(added_folders(home))).items():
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


def starter_folders() -> dict[str, Path]:
    starters = [path.parent for path in STARTERS.glob("*/manifest.json")]
    # Whether it is a tumour comes first, and then what kind: clients read answers in this order.
    starters.sort(key=lambda path: (path.name != "malignancy", path.name != "pan-cancer", path))
    return {path.name: path for path in starters}


def added_folders(home: Path) -> dict[tuple[str, str], Path]:
    """By name and version."""
    return {
        (path.parent.name, path.name): path
        for path in home.glob("models/*/*")
        if re.fullmatch(r"[0-9]+(\.[0-9]+)*", path.name)
    }


def highest_versions(added: Mapping[tuple[str, str], T]) -> dict[str, T]:
    """By name. An added model replaces the starter of its name, and its highest version serves."""
    rising = sorted(added, key=lambda key: (key[0], [int(part) for part in key[1].split(".")]))
    return {name: added[name, version] for name, version in rising}
