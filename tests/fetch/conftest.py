import threading

import pytest

from oncoserve.commands import run_program
from tests.fetch.stand_in import StandIn
from training.fetch import command


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "cohort"


@pytest.fixture
def fetch(stand_in, out):
    """Runs `fetch` against the stand-in, never a real host, and gives its exit status."""

    def run(source, *options):
        quick = ["--backoff", "0.001", "--timeout", "5", "--retries", "3"]
        argv = ["fetch", source, *quick, *options, "--url", stand_in.url, "--out", str(out)]
        return run_program("oncoserve-train", "", [command.add_parser], argv)

    return run
