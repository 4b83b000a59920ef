"""Where the operator's database, models and genes are kept."""

import os
from pathlib import Path

import platformdirs


def home_from_environment() -> Path:
    home = os.environ.get("ONCOSERVE_HOME") or platformdirs.user_data_dir("oncoserve", False)
    return Path(home).expanduser().absolute()
