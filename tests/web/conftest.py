import pytest
from playwright.sync_api import sync_playwright

from web.browsers import OFFLINE, PHONE, started_firefox
from web.support import TOKEN, started


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so tests that label give their criteria names of their own."""
    case_url = "https://evals.example/cases/{case_id}"
    with started(tmp_path_factory.mktemp("server"), "--case-url", case_url) as running:
        yield running


@pytest.fixture(scope="session")
def locked(tmp_path_factory):
    arguments = ("--token", TOKEN, "--allow-host", "evals.example")
    with started(tmp_path_factory.mktemp("locked"), *arguments) as running:
        yield running


@pytest.fixture(scope="module")
def browser(need_program):
    """Chromium. Playwright holds an event loop, so it must not outlive the tests that use it."""
    chromium = need_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser):
    """A Chromium page as narrow as a small phone. An error in a script fails the test."""
    errors = []
    with browser.new_context(viewport=PHONE) as context:
        context.on("weberror", lambda failure: errors.append(failure.error))
        yield context.new_page()
    assert errors == []


@pytest.fixture(scope="session")
def firefox(need_program):
    """One Firefox for all tests, since it is slow to start."""
    with started_firefox(need_program("firefox-esr"), need_program("geckodriver")) as running:
        yield running
