import os
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings

from service.access.keys import create_key
from service.app import create_app
from service.cli import main
from service.log.database import writing
from service.settings import Settings
from tests.servers import PostgreSql, Server, postgresql_programs

# Tests run side by side, and more threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_home(tmp_path_factory):
    """No test may reach the database, the models or the LIMS of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ONCOSERVE_")]:
            patch.delenv(name)
        patch.setenv("ONCOSERVE_HOME", str(tmp_path_factory.mktemp("unused-home")))
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty ONCOSERVE_HOME."""
    monkeypatch.setenv("ONCOSERVE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def command(home, capsys):
    """Runs `oncoserve`, and returns what it printed: its output, or its error if it `fails`."""

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert status == int(fails), printed.err
        return printed.err if fails else printed.out

    return run


@pytest.fixture(scope="session")
def postgresql():
    if not postgresql_programs():
        assert "CI" not in os.environ, "CI must install PostgreSQL"
        pytest.skip("PostgreSQL's server programs are not installed")
    cluster = PostgreSql()
    yield cluster
    cluster.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, home, monkeypatch):
    """Runs a test on each database. Commands, `start_app` and `serve` all use it."""
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
        monkeypatch.setenv("ONCOSERVE_DATABASE_URL", url)
    return request.param


def _client(stack, given):
    app = create_app(given)
    with writing(app.state.runtime.engine) as connection:
        headers = {"Authorization": f"Bearer {create_key(connection, 'tests', ['admin'])}"}
    return stack.enter_context(TestClient(app, base_url="http://localhost", headers=headers))


@pytest.fixture
def start_app(home, monkeypatch):
    """Starts the service in this process, with these variables, and gives an admin's client."""

    def start(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, str(value))
        return _client(stack, Settings.from_environment())

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def module_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def http(module_home):
    """The same, on SQLite, shared by a module's tests."""
    with ExitStack() as stack:
        yield _client(stack, Settings(home=module_home))


@pytest.fixture
def serve(home):
    """Starts `oncoserve serve`, with these options and variables."""
    servers = []

    def start(*options, home=home, **environment):
        if url := os.environ.get("ONCOSERVE_DATABASE_URL"):
            environment["ONCOSERVE_DATABASE_URL"] = url
        servers.append(Server(home, *options, **environment))
        return servers[-1].start()

    yield start
    for server in servers:
        server.kill()
        server.http.close()
