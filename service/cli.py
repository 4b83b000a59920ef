"""The `oncoserve` command."""

import os
from collections.abc import Sequence

from oncoserve.commands import run_program
from service.commands import deliveries, genes, inspect, keys, log, models, predict, serve


def main(argv: Sequence[str] | None = None) -> int:
    # Nothing here multiplies large matrices, and BLAS would start a thread per core of the host.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return run_program(
        "oncoserve",
        "Classify cancer from DNA methylation and gene sequences. For research use.",
        [
            module.add_parser
            for module in (serve, predict, inspect, models, genes, keys, deliveries, log)
        ],
        argv,
    )
