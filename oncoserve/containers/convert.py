"""Turns a workbook or a Parquet file into text, which the readers of text then check.

Their libraries take as much memory as a file tells them to, and abort where there is none. So
they run in a process of their own, under limits, and one at a time.
"""

import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

from oncoserve.containers.blocks import unpacked_blocks
from oncoserve.errors import InputError, LimitError
from oncoserve.limits import MIB, Budget

Kind = Literal["workbook", "Parquet file"]

_CONVERTER = Path(__file__).with_name("converter.py")
_REFUSED = 3
_one_at_a_time = threading.Lock()


@contextmanager
def as_text(
    stream: IO[bytes], kind: Kind, budget: Budget, *, marker: str, probes: Collection[str] | None
) -> Iterator[IO[bytes]]:
    """`marker` is a pattern in the worksheet to read. Only `probes` need keep their values."""
    limits, room = budget.limits, budget.room_to_unpack
    job = {
        "kind": kind,
        "marker": marker,
        "probes": None if probes is None else list(probes),
        "memory": limits.conversion_bytes,
        "seconds": budget.seconds_to_convert,
        "output": room,
    }
    with _descriptor(stream, budget) as descriptor, tempfile.TemporaryFile() as text:
        with _one_at_a_time:
            before = os.times()
            done = subprocess.run(
                [sys.executable, "-P", _CONVERTER, str(descriptor)],
                input=json.dumps(job).encode(),
                stdout=text,
                stderr=subprocess.PIPE,
                pass_fds=[descriptor],
                check=False,
            )
            budget.seconds_to_convert -= sum(os.times()[2:4]) - sum(before[2:4])
        if done.returncode == _REFUSED:
            raise InputError(done.stderr.decode(errors="replace").splitlines()[-1])
        if done.returncode:
            budget.check_room(text.seek(0, io.SEEK_END) + 1)
            is_slow = done.returncode in (-signal.SIGXCPU, -signal.SIGKILL)
            if is_slow or b"memory" in done.stderr.lower():
                raise LimitError(
                    f"The {kind} takes over {limits.conversion_bytes // MIB} MiB of memory or "
                    f"{limits.conversion_seconds} seconds to open. Send it as CSV."
                )
            raise OSError(f"The converter of the {kind} ended with status {done.returncode}.")
        yield text


@contextmanager
def on_disk(stream: IO[bytes], budget: Budget) -> Iterator[IO[bytes]]:
    """A private, nameless copy, out of its gzip if it is in one."""
    with tempfile.TemporaryFile() as copy:
        copy.writelines(unpacked_blocks(stream, budget))
        copy.flush()
        yield copy


@contextmanager
def _descriptor(stream: IO[bytes], budget: Budget) -> Iterator[int]:
    try:
        descriptor = stream.fileno()
    except io.UnsupportedOperation:
        with on_disk(stream, budget) as copy:
            yield copy.fileno()
        return
    stream.flush()
    # The converter moves the position that it shares with this stream's buffer.
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    try:
        yield descriptor
    finally:
        os.lseek(descriptor, position, os.SEEK_SET)
