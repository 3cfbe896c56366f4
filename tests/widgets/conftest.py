import itertools
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.support.browser import browser, new_page, page  # noqa: F401
from tests.support.provider import ScriptedProvider
from tests.support.site import ingested_home, running_site, sample_home
from tests.widgets.driving import SETTINGS, SOURCE

_numbers = itertools.count(1)


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="package")
def host(tmp_path_factory):
    """Someone's static site, on another origin. It serves the files in `folder`."""
    folder = tmp_path_factory.mktemp("host")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(folder=folder, url=f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


@pytest.fixture(scope="package")
def shared_provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture(scope="package")
def shared_site(tmp_path_factory, shared_provider, host):
    home = sample_home(tmp_path_factory.mktemp("home"), allowed_origins=[host.url], assistant_name="Sage")
    with running_site(ingested_home(home, SOURCE), env=shared_provider.env) as site:
        yield site


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    return shared_provider


@pytest.fixture
def site(shared_site, provider):
    shared_site.set(**SETTINGS)
    return shared_site


@pytest.fixture
def user():
    """Limits and passes are per user, so each test has its own."""
    return f"learner-{next(_numbers)}"


@pytest.fixture
def visit(page, site, user):  # noqa: F811
    """Signs in with the user's id as their first name, and opens a page."""

    def open_page(address, on=page, **login):
        on.request.get(f"{site.url}/login", params={"user": user, **login}, max_redirects=0)
        on.goto(address if address.startswith("http") else site.url + address)
        return on

    return open_page


@pytest.fixture(scope="module")
def bare_page(browser, shared_site):  # noqa: F811
    """For importing the modules and calling them directly."""
    with browser.new_context() as context:
        opened = context.new_page()
        opened.goto(f"{shared_site.url}/healthz")
        yield opened
