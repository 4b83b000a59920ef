"""How the peers read a table. They are told its format, and check nothing.

python -m benchmarks.serving.parsers pandas|pyarrow FILE
"""

import io
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.serving.model import PROBES, scores

Samples = tuple[list[str], NDArray[np.floating]]


def with_pandas(body: bytes, *, delimiter: str, gzipped: bool, suffixed: bool) -> Samples:
    import pandas as pd

    table = pd.read_csv(
        io.BytesIO(body), sep=delimiter, index_col=0, compression="gzip" if gzipped else None
    )
    if suffixed:
        table.index = table.index.str[:10]
    table = table[table.index.isin(PROBES)]
    if suffixed:
        table = table.groupby(level=0).mean()
    return list(table.columns), table.reindex(PROBES).to_numpy().T


def with_pyarrow(body: bytes, *, delimiter: str, gzipped: bool, suffixed: bool) -> Samples:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv

    stream = pa.input_stream(pa.py_buffer(body), compression="gzip" if gzipped else None)
    table = csv.read_csv(stream, parse_options=csv.ParseOptions(delimiter=delimiter))
    ids = pc.utf8_slice_codeunits(table[0], 0, 10) if suffixed else table[0]
    places = pc.index_in(ids, value_set=pa.array(PROBES))
    rows = table.take(pc.indices_nonzero(places.is_valid()))
    places = places.drop_null().to_numpy()
    values = np.column_stack([column.to_numpy() for column in rows.columns[1:]])
    sums = np.zeros((len(PROBES), values.shape[1]))
    np.add.at(sums, places, values)
    return table.column_names[1:], sums.T / np.bincount(places, minlength=len(PROBES))


PARSERS = {"pandas": with_pandas, "pyarrow": with_pyarrow}

if __name__ == "__main__":
    import json

    content = Path(sys.argv[2]).read_bytes()
    _, betas = PARSERS[sys.argv[1]](content, delimiter="\t", gzipped=False, suffixed=False)
    print(json.dumps({"predictions": [{"scores": each} for each in scores(betas)]}))
