import pytest
from fastapi.testclient import TestClient

from service.app import create_app
from service.cli import main
from service.settings import Settings


@pytest.fixture
def gene_home(tmp_path, monkeypatch):
    """An empty ONCOSERVE_HOME."""
    monkeypatch.setenv("ONCOSERVE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def command(gene_home, capsys):
    """Runs `oncoserve`, and returns what it printed: its output, or its error if it `fails`."""

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert status == int(fails), printed.err
        return printed.err if fails else printed.out

    return run


@pytest.fixture(scope="module")
def module_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def http(module_home):
    with TestClient(create_app(Settings(home=module_home)), base_url="http://localhost") as client:
        yield client
