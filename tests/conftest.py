"""Fixtures every test may use. `api` and `page` work on a project "pool" of 60 made-up images.

A test with a workspace can run on both databases. While developing, add `--database sqlite`.
"""

import os
import re
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from axe_playwright_python.sync_playwright import Axe, AxeResults
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

from terralabel.app.admin.launch.web_server import listen
from terralabel.app.core.accounts.tokens import first_admin, issue_token, sign_in_link
from terralabel.app.core.jobs.worker import working
from terralabel.app.core.workspace import open_workspace
from tests.support import chromium, firefox, windows
from tests.support.client import Api
from tests.support.images import collection
from tests.support.thrift import quick_app, thrift  # noqa: F401

pytest_plugins = ["tests.support.databases"]

# No test may use the network. Those of pretrained features ask for them, with a tiny model.
os.environ.update(TERRALABEL_FEATURES="built-in", HF_HUB_OFFLINE="1")
windows.enforce()
# On a busy machine a page can take longer than Playwright's five seconds.
expect.set_options(timeout=20_000)

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real collections in ../shared/data, which are not in the repository")
    return SHARED_DATA


@contextmanager
def admin_api(workspace, worker=True):
    with workspace.write() as db:
        headers = {"Authorization": f"Bearer {issue_token(db, first_admin(db), 'api')}"}
    http = TestClient(quick_app(workspace), "http://localhost", headers=headers)
    with http, working(workspace, None if worker else ()):
        yield Api(http)


def _imported(folder):
    workspace = open_workspace(folder)
    with admin_api(workspace) as api:
        api.new_project("pool").upload(collection())
    workspace.engine.dispose()
    return workspace.root


@pytest.fixture(scope="session")
def imported_on_sqlite(tmp_path_factory):
    return _imported(tmp_path_factory.mktemp("imported"))


@pytest.fixture(scope="session")
def imported_on_postgresql(tmp_path_factory, lasting_databases):
    with pytest.MonkeyPatch.context() as patch:
        lasting_databases.hand_out(patch)
        return _imported(tmp_path_factory.mktemp("imported"))


@pytest.fixture
def imported_workspace(request, database):
    """A folder to copy: importing once saves every test the start of a process."""
    return request.getfixturevalue(f"imported_on_{database}")


@pytest.fixture
def workspace(imported_workspace, tmp_path):
    workspace = open_workspace(shutil.copytree(imported_workspace, tmp_path / "workspace"))
    yield workspace
    workspace.engine.dispose()


@pytest.fixture
def api(workspace):
    """An admin's client, with a worker running."""
    with admin_api(workspace) as api:
        yield api


@pytest.fixture
def idle_api(workspace):
    """The same, but jobs are only queued."""
    with admin_api(workspace, worker=False) as api:
        yield api


@pytest.fixture
def site(api):
    """The address at which the same app is really served."""
    listener = listen("127.0.0.1", 0)
    server = uvicorn.Server(
        uvicorn.Config(api.http.app, log_level="warning", ws="none", lifespan="off")
    )
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.should_exit = server.force_exit = True
    thread.join()


@pytest.fixture(scope="session")
def driver():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(driver):
    with chromium.launch(driver) as browser:
        yield browser


@pytest.fixture(scope="session")
def firefox_browser(driver):
    with firefox.launch(driver) as browser:
        yield browser


@pytest.fixture
def page_browser(request):
    """Chromium, and Firefox as well in a test that is marked `firefox.TOO`."""
    name = getattr(request, "param", "chromium")
    return request.getfixturevalue({"chromium": "browser", "firefox": "firefox_browser"}[name])


@pytest.fixture
def page(page_browser, site, workspace):
    """A tab of the signed-in admin. A script error or a request to another host fails the test.

    `page.console_errors` must also end empty: clear it where a test provokes a failed request.
    """
    context = page_browser.new_context(base_url=site, viewport={"width": 1280, "height": 760})
    page, faults = context.new_page(), []
    page.console_errors = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda r: r.url.startswith((site, "data:", "blob:")) or faults.append(r.url))
    page.on("console", lambda line: line.type == "error" and page.console_errors.append(line.text))
    with workspace.write() as db:
        link = sign_in_link(db, site, "/healthz")
    context.request.get(link)
    yield page
    context.close()
    assert faults + page.console_errors == []


@pytest.fixture(scope="session")
def assert_accessible():
    """Checks a page against WCAG 2 A and AA, in light and in dark."""
    axe = Axe()
    standards = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
    # A colour scheme changes colours and nothing else.
    rules = {"light": standards, "dark": ["color-contrast", "link-in-text-block"]}
    run = """(runOnly) => axe.run({runOnly, resultTypes: ["violations"]})
        .then(({violations}) => ({violations}))"""

    passed = set()

    def check(page):
        # On the second database most pages are the same, but for these.
        markup = re.sub(r"[0-9a-f]{16,}|127.0.0.1:\d+|\d{4}-\d\d-\d\dT[\d:]+", "", page.content())
        if (seen := (markup, str(page.viewport_size))) in passed:
            return
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe.axe_script)
        for scheme, chosen in rules.items():
            page.emulate_media(color_scheme=scheme)
            results = AxeResults(page.evaluate(run, chosen))
            assert results.violations_count == 0, f"{page.url}: {results.generate_report()}"
        passed.add(seen)

    return check
