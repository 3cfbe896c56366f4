"""Chromium for tests. Import the fixtures into a `conftest.py`: `browser`, `new_page` and `page`."""

import os
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program

AXE_VERSION = "4.14.1"
PATIENCE_MS = 30_000
PHONE = {"width": 375, "height": 720}
DESKTOP = {"width": 1280, "height": 860}
_REPORT_CSP = """document.addEventListener("securitypolicyviolation", (event) =>
    reportError(new Error(`${event.violatedDirective} blocked ${event.blockedURI}`)))"""


# Playwright keeps an event loop running in this thread, which would break async tests in later modules.
@pytest.fixture(scope="module")
def browser():
    executable = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def new_page(browser):
    """Opens a page in a fresh profile. An uncaught error or a CSP violation on it fails the test."""
    errors = []
    with ExitStack() as contexts:

        def open_page(**options):
            context = contexts.enter_context(browser.new_context(**{"viewport": DESKTOP} | options))
            context.set_default_timeout(PATIENCE_MS)
            context.add_init_script(_REPORT_CSP)
            context.on("weberror", lambda event: errors.append(str(event.error)))
            return context.new_page()

        yield open_page
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()


def serious_axe_findings(page):
    """One line for each element with a serious or critical accessibility fault."""
    page.evaluate(f"() => {{ {_axe_source()} }}")
    violations = page.evaluate("async () => (await axe.run({preload: false})).violations")
    return [
        f"{violation['id']} at {node['target']}: {node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


@cache
def _axe_source():
    if given := os.environ.get("STEPWISE_TEST_AXE"):
        return Path(given).read_text("utf-8")
    folder = Path(tempfile.gettempdir()) / f"stepwise-axe-{AXE_VERSION}"
    script = folder / "node_modules/axe-core/axe.min.js"
    with FileLock(f"{folder}.lock"):
        if not script.exists():
            install = ["install", "--prefix", folder, "--no-audit", "--ignore-scripts"]
            subprocess.run([program("npm"), *install, f"axe-core@{AXE_VERSION}"], check=True)
    return script.read_text("utf-8")
