import shutil

import pytest

from tests.support.server import ADMIN_KEY, Server, environment

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("Chromium is not on PATH, so the console was not tested in a browser")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_QUIET) as launched:
        yield launched


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """Shared, so each test keeps to a namespace of its own."""
    with Server(environment(tmp_path_factory.mktemp("console"))) as running:
        yield running


@pytest.fixture
def signed_out(browser, server):
    """A tab. Any script error, breach of the content policy or request to another host fails the test."""
    faults = []
    with browser.new_context(base_url=f"{server.url}/console/") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: server.url in request.url or faults.append(request.url))
        page.goto(server.url)
        yield page
    assert faults == []


@pytest.fixture
def page(signed_out):
    signed_out.get_by_label("API key").fill(ADMIN_KEY)
    signed_out.keyboard.press("Enter")
    signed_out.get_by_role("heading", name="Overview").wait_for()
    return signed_out
