import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import Server

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if path is None:
        assert "CI" not in os.environ, "CI must install Chromium"
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture(scope="module")
def server(browser, module_home):
    server = Server(module_home, "--workers", "1").start()
    yield server
    server.kill()
    server.http.close()


@pytest.fixture
def visitor(browser, server):
    """A tab that fails its test on a script's error, or on any request to another host."""
    faults = []

    def on_request(request):
        if not request.url.startswith((f"{server.url}/", "data:", "blob:")):
            faults.append(request.url)

    def on_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(base_url=server.url) as context:
        context.on("request", on_request)
        context.on("console", on_console)
        context.on("weberror", lambda error: faults.append(error.error))
        yield context.new_page()
    assert faults == []


@pytest.fixture
def page(visitor, server):
    """The same, signed in."""
    visitor.goto(f"/sign-in?key={server.key}")
    return visitor
