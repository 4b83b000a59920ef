"""Where model bundles lie: the starters in the wheel, and those that the operator added."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

STARTERS = Path(__file__).parent / "starters"
EXAMPLE_PROFILE = STARTERS / "synthetic_tumour.txt"

T = TypeVar("T")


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
