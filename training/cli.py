"""The `oncoserve-train` command."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec

from oncoserve.commands import run_program
from training import starters
from training.autoencoder import command as autoencoder
from training.fetch import command as fetch
from training.mlp import command as mlp
from training.rbf import command as rbf
from training.select import command as select
from training.store import command as store


def main(argv: Sequence[str] | None = None) -> int:
    if find_spec("torch") is None:
        print("oncoserve-train: install the train extra: pip install '.[train]'", file=sys.stderr)
        return 1
    return run_program(
        "oncoserve-train",
        "Train models for oncoserve, and export them to ONNX.",
        [module.add_parser for module in (mlp, autoencoder, rbf, fetch, store, select, starters)],
        argv,
    )
