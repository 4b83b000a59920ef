"""Synthetic inputs and small helpers for the service's tests."""

import threading
from contextlib import contextmanager

import httpx
import numpy as np

from oncoserve.bundles import GRAPH_FILE, build_bundle, read_bundle
from oncoserve.registry import EXAMPLE_PROFILE, STARTERS

TUMOUR = EXAMPLE_PROFILE.read_bytes()
BETAS = {
    line.split()[0]: float(line.split()[1])
    for line in TUMOUR.decode().splitlines()
    if line.startswith("cg")
}


def matrix(*sample_ids):
    rows = [[probe, *[str(beta)] * len(sample_ids)] for probe, beta in BETAS.items()]
    return "".join("\t".join(row) + "\n" for row in [["probe_id", *sample_ids], *rows]).encode()


def whole_array(n_probes=485_577):
    """As the GDC writes one: 13 MB."""
    betas = np.random.default_rng(0).random(n_probes - len(BETAS)).tolist()
    rows = {f"cg9{n:07}": beta for n, beta in enumerate(betas)} | BETAS
    return "".join(f"{probe}\t{beta:.15f}\n" for probe, beta in rows.items()).encode()


def post(http, headers=None, **options):
    options = {"model": "malignancy", **options}
    return http.post("/v1/profiles", params=options, content=TUMOUR, headers=headers)


def predict(http, headers=None, **options):
    [prediction] = post(http, headers, **options).raise_for_status().json()["predictions"]
    return prediction


def bearer(key):
    return {"Authorization": f"Bearer {key.strip()}"}


def poll(http, cursor=None, **filters):
    """Everything after the cursor, and the cursor to go on from."""
    found = []
    while True:
        query = {"limit": 1000, **filters} | ({"cursor": cursor} if cursor else {})
        page = http.get("/v1/predictions", params=query).raise_for_status().json()
        found += page["predictions"]
        cursor = page["next_cursor"] or cursor
        if not page["has_more"]:
            return found, cursor


def logged(http, **filters):
    return poll(http, **filters)[0]


def write_bundle(folder, **changes):
    """The malignancy starter, with another manifest."""
    starter = read_bundle(STARTERS / "malignancy")
    manifest = starter.manifest.model_copy(update=changes)
    build_bundle(manifest, {GRAPH_FILE: starter.files[GRAPH_FILE]}).write(folder)
    return folder


@contextmanager
def load(server, n_clients=4):
    """Posts without a pause. The list gathers each response, or None for a broken connection."""
    responses, done = [], threading.Event()

    def client():
        with httpx.Client(base_url=server.url, headers=server.http.headers, timeout=60) as http:
            while not done.is_set():
                try:
                    responses.append(post(http))
                except httpx.TransportError:
                    responses.append(None)
                    done.wait(0.05)

    threads = [threading.Thread(target=client) for _ in range(n_clients)]
    for thread in threads:
        thread.start()
    try:
        yield responses
    finally:
        done.set()
        for thread in threads:
            thread.join()


def acknowledged(responses):
    return [r.json()["predictions"][0] for r in list(responses) if r and r.status_code == 200]
