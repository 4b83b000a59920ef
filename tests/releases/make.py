"""Stores what this release writes, for later ones to open. Run it when a format changes:

    python -m tests.releases.make

Never replace an archive of a release that is out. Every sample in it is synthetic.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np

from tests.sequences.builders import KRAS, mutate
from tests.servers import ONCOSERVE, PostgreSql, Server, free_port


def train(folder):
    rng = np.random.default_rng(0)
    is_tumour = np.arange(200) % 2 == 1
    betas = np.where(is_tumour == (np.arange(8)[:, None] < 4), 0.8, 0.2)
    betas += rng.uniform(-0.1, 0.1, betas.shape)
    rows = [["probe_id", *(f"S{n}" for n in range(200))]]
    rows += [[f"cg{n:08}", *map(str, row)] for n, row in enumerate(betas)]
    (folder / "betas.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    labels = "".join(f"S{n},{'tumour' if t else 'normal'}\n" for n, t in enumerate(is_tumour))
    (folder / "samples.csv").write_text(f"sample_id,label\n{labels}")
    command = [Path(sys.executable).with_name("oncoserve-train"), "mlp", "betas.csv", "samples.csv"]
    subprocess.run(
        [*command, "--hidden=8", "--version=1", "--out=synthetic"], cwd=folder, check=True
    )


def fill_log(folder, name, **environment):
    server = Server(
        folder / name, ONCOSERVE_MLLP_URL=f"mllp://127.0.0.1:{free_port()}", **environment
    )
    subprocess.run(
        [ONCOSERVE, "models", "add", folder / "synthetic"], env=server.environment, check=True
    )
    http = server.start().http
    betas = {f"cg{n:08}": 0.8 if n < 4 else 0.2 for n in range(8)}
    request = {
        "url": "/v1/profiles?model=synthetic",
        "content": json.dumps(
            {"sample_id": "Жé-1", "order_id": "O-1", "metadata": {"n": 1}, "betas": betas}
        ),
        "headers": {"Idempotency-Key": "O-1"},
    }
    answers = [
        http.post(**request),
        http.post("/v1/profiles?model=synthetic", json={"betas": {"cg00000000": 0.5}}),
        http.post("/v1/sequences?sample_id=S2", content=mutate(KRAS, "c.34G>T")),
    ]
    predictions = [answer.raise_for_status().json()["predictions"][0] for answer in answers]
    http.post(f"/v1/predictions/{predictions[0]['id']}/feedback", json={"diagnosis": "tumour"})
    server.stop()
    known = {"key": server.key, "request": request, "predictions": predictions}
    (folder / f"{name}.json").write_text(json.dumps(known))


def main(folder):
    train(folder)
    fill_log(folder, "sqlite")
    cluster = PostgreSql()
    try:
        url = cluster.new_database()
        fill_log(folder, "postgresql", ONCOSERVE_DATABASE_URL=url)
        dump = cluster.run("pg_dump", "--format=custom", "--compress=0", "--no-owner", url)
    finally:
        cluster.close()
    (folder / "postgresql.dump").write_bytes(dump)
    names = (
        "synthetic",
        "sqlite/oncoserve.db",
        "sqlite.json",
        "postgresql.dump",
        "postgresql.json",
    )
    with tarfile.open(
        Path(__file__).with_name(f"{version('oncoserve')}.tar.xz"), "x:xz"
    ) as archive:
        for name in names:
            archive.add(folder / name, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
