"""Synthetic arrays. Each body has new values for the model's probes, and so its own scores."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from isal import igzip
from numpy.typing import NDArray

from benchmarks.serving.model import CLASS_MEANS, PROBES, scores

N_450K, N_EPIC_V2 = 485_577, 937_690
_N_CH_PROBES = 3091
_BOUNDARY = b"------------------------d74496d66958873e"

rng = np.random.default_rng(0)


class Body(NamedTuple):
    content: bytes
    scores: list[dict[str, float]]


def new_betas(n_samples: int, decimals: int) -> NDArray[np.float64]:
    """Between the classes, where scores are not 0 or 1 and so show a misread value."""
    shares = rng.uniform(0.35, 0.65, (n_samples, 1))
    betas = shares * CLASS_MEANS[0] + (1 - shares) * CLASS_MEANS[1]
    return (betas + rng.normal(0, 0.03, betas.shape)).clip(0.02, 0.98).round(decimals)


def small_json() -> Body:
    betas = new_betas(1, 6)
    sample = {"sample_id": "S1", "betas": dict(zip(PROBES, betas[0].tolist(), strict=True))}
    return Body(json.dumps(sample).encode(), scores(betas))


def small_table() -> Body:
    betas = new_betas(1, 6)
    rows = (f"{probe}\t{beta}\n" for probe, beta in zip(PROBES, betas[0], strict=True))
    return Body(f"probe\tS1\n{''.join(rows)}".encode(), scores(betas))


@dataclass(frozen=True, kw_only=True)
class Array:
    n_probes: int = N_450K
    n_samples: int = 1
    decimals: int = 15  # As the GDC writes them.
    suffixed: bool = False
    form: str = "plain"  # Or gzip, quoted, CRLF, multipart, JSON.

    @property
    def content_type(self) -> str:
        if self.form == "multipart":
            return f"multipart/form-data; boundary={_BOUNDARY.decode()}"
        return "application/json" if self.form == "JSON" else "application/octet-stream"

    def bodies(self) -> Iterator[Body]:
        ids = self._ids()
        place = {probe: row for row, probe in enumerate(ids)}
        # Rows that no model reads come from a pool, with a gap in about one value of 20.
        pool = rng.beta(0.5, 0.5, (100_000 // self.n_samples, self.n_samples))
        pool[rng.random(pool.shape) < 0.05] = np.nan
        cells = [self._cells(values) for values in pool]
        picks = rng.integers(len(cells), size=len(ids))
        rows = [self._row(probe, cells[pick]) for probe, pick in zip(ids, picks, strict=True)]
        while True:
            betas = new_betas(self.n_samples, self.decimals)
            for probe, values in zip(PROBES, betas.T, strict=True):
                rows[place[probe]] = self._row(probe, self._cells(values))
            yield Body(self._file(rows), scores(betas))

    def _ids(self) -> list[str]:
        others = (f"cg{n:08}" for n in rng.choice(28_000_000, self.n_probes, replace=False))
        cpgs = list(dict.fromkeys([*PROBES, *others]))[: self.n_probes - _N_CH_PROBES]
        return sorted(cpgs) + [f"ch.1.{n}F" for n in range(_N_CH_PROBES)]

    def _cells(self, values: NDArray[np.float64]) -> str:
        text = "\t".join(f"{value:.{self.decimals}f}" for value in values.tolist())
        return text.replace("nan", "null" if self.form == "JSON" else "NA")

    def _row(self, probe: str, cells: str) -> bytes:
        probe += "_TC21" if self.suffixed else ""
        shape = {"JSON": '"{}": {}', "quoted": '"{}",{}'}.get(self.form, "{}\t{}")
        return shape.format(probe, cells).encode()

    def _file(self, rows: list[bytes]) -> bytes:
        if self.form == "JSON":
            return b'{"sample_id": "S1", "betas": {%b}}' % b", ".join(rows)
        header = "\t".join(["probe", *(f"S{n + 1}" for n in range(self.n_samples))]).encode()
        header = b'"","S1"' if self.form == "quoted" else header
        text = (b"\r\n" if self.form == "CRLF" else b"\n").join([header, *rows, b""])
        if self.form == "multipart":
            part = b'Content-Disposition: form-data; name="file"; filename="S1.txt"'
            return b"--%b\r\n%b\r\n\r\n%b\r\n--%b--\r\n" % (_BOUNDARY, part, text, _BOUNDARY)
        return igzip.compress(text) if self.form == "gzip" else text
