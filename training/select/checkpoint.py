"""Saves a search after each generation, under a name that only the same search has."""

import zipfile
from pathlib import Path

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from oncoserve.errors import InputError
from training.select.outer import Search, State
from training.store.whole import written_whole


class Checkpoint:
    def __init__(self, folder: Path, search: Search, levels: NDArray[np.int8]) -> None:
        digest = blake3(repr(search).encode())
        digest.update(np.ascontiguousarray(levels).view(np.uint8).reshape(-1).data)
        self._path = folder / f"{digest.hexdigest(16)}.npz"

    def load(self) -> State | None:
        if not self._path.exists():
            return None
        try:
            with self._path.open("rb") as file:
                return State(**np.load(file))
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{self._path} is damaged. Delete it to start afresh.") from error

    def save(self, state: State) -> None:
        with written_whole(self._path) as draft:
            np.savez(draft, allow_pickle=False, **state._asdict())

    def remove(self) -> None:
        self._path.unlink()
