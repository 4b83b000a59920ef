"""One seed gives one result, whatever happens to the processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.select.cohorts import arguments, make_cohort, read_result, run, select
from training.select.cluster import connect

TRAIN = Path(sys.executable).with_name("oncoserve-train")
SEARCH = ("--method", "ga", "--generations", 25, "--repeats", 2, "--population", 12)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, scheduler):
    folder = tmp_path_factory.mktemp("undisturbed")
    return select(folder, *make_cohort(), *SEARCH, "--scheduler", scheduler)


def wait_for_checkpoints(folder, count):
    deadline = time.monotonic() + 60
    while len(list(folder.glob("out/checkpoints/*.npz"))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_killed_workers_change_nothing(tmp_path, undisturbed):
    with connect(None, 2) as client, ThreadPoolExecutor() as threads:
        argv = arguments(tmp_path, *make_cohort(), *SEARCH, "--scheduler", client.scheduler.address)
        first_workers = set(client.run(os.getpid).values())
        status = threads.submit(run, argv)
        wait_for_checkpoints(tmp_path, 1)
        # All of them: their replacements join with no one to ask for the betas.
        for pid in first_workers:
            os.kill(pid, signal.SIGKILL)
        assert not status.done()

        assert status.result(timeout=120) == 0
        assert not any(client.run(lambda: "torch" in sys.modules).values())
    assert read_result(tmp_path / "out") == undisturbed


def test_a_killed_run_resumes_and_listens_only_on_loopback(
    tmp_path, undisturbed, scheduler, caplog
):
    argv = arguments(tmp_path, *make_cohort(), *SEARCH)
    with subprocess.Popen([TRAIN, *argv, "--workers", "1"], start_new_session=True) as process:
        try:
            wait_for_checkpoints(tmp_path, 2)
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
            sockets = [socket for each in family for socket in each.net_connections()]
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    assert not (tmp_path / "out/probes.txt").exists()

    assert run([*argv, "--scheduler", scheduler]) == 0

    assert "resuming after generation 25" in caplog.text
    assert read_result(tmp_path / "out") == undisturbed
