"""The `oncoserve-train` command."""

import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from oncoserve.commands import run_program
from training import starters
from training.autoencoder import command as autoencoder
from training.evaluate import command as evaluate
from training.fetch import command as fetch
from training.mlp import command as mlp
from training.rbf import command as rbf
from training.select import command as select
from training.store import command as store


def main(argv: Sequence[str] | None = None) -> int:
    if find_spec("torch") is None:
        print("oncoserve-train: install the train extra: pip install '.[train]'", file=sys.stderr)
        return 1
    # Beside another busy process, threads that spin while they wait slow torch many times over.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    return run_program(
        "oncoserve-train",
        "Train models for oncoserve, and export them to ONNX.",
        [
            module.add_parser
            for module in (mlp, autoencoder, evaluate, rbf, fetch, store, select, starters)
        ],
        argv,
    )
