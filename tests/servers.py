"""Real processes for tests and benchmarks: the service, and PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import httpx
import psycopg

ONCOSERVE = str(Path(sys.executable).with_name("oncoserve"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    """Waits for a true value, and gives it."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return value


class Server:
    """`oncoserve serve` on loopback. It can be stopped and started again on the same port."""

    def __init__(self, home, *options, command=(ONCOSERVE,), **environment):
        self.home = home
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.key = None
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("ONCOSERVE_")}
        self.environment |= {"ONCOSERVE_HOME": str(home), **environment}
        self._command = [*command, "serve", "--port", str(self.port), *options]
        self._log = Path(f"{home}.{self.port}.log")
        self.process = None

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        eventually(self._is_live)
        if (self.home / "admin.key").exists():
            self.key = (self.home / "admin.key").read_text().strip()
            self.http.headers["Authorization"] = f"Bearer {self.key}"
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(90)

    def kill(self):
        """Its workers too."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _is_live(self):
        assert self.process.poll() is None, self.log
        with suppress(httpx.TransportError):
            return self.http.get("/health/live").is_success


def postgresql_programs():
    """Debian keeps the server's programs off the PATH."""
    folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *folders]))
    return found and Path(found).resolve().parent


class PostgreSql:
    """A cluster of its own, so that a test may crash it."""

    def __init__(self):
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="oncoserve-pg-"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self.run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def run(self, program, *arguments, **options):
        command = [postgresql_programs() / program, *arguments]
        return subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, capture_output=True, **options
        ).stdout

    def start(self):
        # A zone other than UTC, which the service must not depend on.
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c timezone=Pacific/Kiritimati"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode="immediate"):
        self.run("pg_ctl", "stop", "-D", "data", "-m", mode)

    def new_database(self):
        name = f"test_{uuid4().hex}"
        url = f"postgresql://test@127.0.0.1:{self.port}/"
        with psycopg.connect(url + "postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return url + name

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)
