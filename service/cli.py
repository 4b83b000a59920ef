"""The `oncoserve` command."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from oncoserve.commands import run_program

_MODULES = ("serve", "predict", "inspect", "models", "genes", "keys", "deliveries", "log")


def main(argv: Sequence[str] | None = None) -> int:
    # Nothing here multiplies large matrices, and BLAS would start a thread per core of the host.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The search for plugins reads every installed package, and one could record what is sent.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    is_brief = argv is None and sys.argv[1:2] in (["predict"], ["inspect"])
    return _run_briefly() if is_brief else _run(_MODULES, argv)


def _run(modules: Sequence[str], argv: Sequence[str] | None) -> int:
    return run_program(
        "oncoserve",
        "Classify cancer from DNA methylation and gene sequences. For research use.",
        [import_module(f"service.commands.{name}").add_parser for name in modules],
        argv,
    )


def _run_briefly() -> int:
    """Most of a small job is imports, which Python would search for garbage and then unload."""
    status = None  # `run_program` has flushed its output by the time that it gives one.

    @atexit.register  # Now, so that it runs after what the job registers.
    def leave() -> None:
        if status is not None:
            os._exit(status)

    gc.set_threshold(200_000)
    status = _run(sys.argv[1:2], None)
    return status
