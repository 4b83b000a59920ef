"""Times each rendering of the examples over HTTP: `python -m benchmarks.renderings`."""

import tempfile
import time
from pathlib import Path
from statistics import median

from oncoserve.registry import EXAMPLE_PROFILE
from tests.servers import Server

RENDERINGS = ("hl7", "fhir", "report.html", "report.pdf")
EXAMPLES = {
    "profiles": EXAMPLE_PROFILE,
    "sequences": Path(__file__).parents[1] / "examples" / "kras_g12c.fasta",
}
REPEATS = 30


def milliseconds(server: Server, url: str) -> float:
    start = time.perf_counter()
    server.http.get(url).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def report(server: Server) -> None:
    urls = {}
    for kind, path in EXAMPLES.items():
        answer = server.http.post(f"/v1/{kind}", content=path.read_bytes()).raise_for_status()
        for prediction in answer.json()["predictions"]:
            urls[f"`{prediction['model']['name']}`"] = f"/v1/predictions/{prediction['id']}"
    print("| Milliseconds |", " | ".join(f"`{name}`" for name in RENDERINGS), "|")
    print("|---" * (1 + len(RENDERINGS)) + "|")
    rows = [("A worker's first, which loads libraries", next(iter(urls.values())), 1)]
    for title, url, repeats in rows + [(model, url, REPEATS) for model, url in urls.items()]:
        times = [
            median(milliseconds(server, f"{url}/{name}") for _ in range(repeats))
            for name in RENDERINGS
        ]
        print(f"| {title} |", " | ".join(f"{each:.0f}" for each in times), "|")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder) / "home", "--workers", "1").start()
        try:
            report(server)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
