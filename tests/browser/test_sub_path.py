import socket

from terralabel.app.admin.overview.navigation import TABS
from tests.conftest import admin_api
from tests.support.chromium import on_screen
from tests.support.server import Server

ADDRESSES = """() => [...document.querySelectorAll("*")].flatMap((each) => [...each.attributes])
    .filter(({ name }) => /^(href|src|data-api|hx-(get|post|put|patch|delete))$/.test(name))
    .map(({ value }) => new URL(value, location).href)"""


def test_no_link_or_request_leaves_the_sub_path(browser, workspace):
    with admin_api(workspace) as api:
        api.teach()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    base, addresses = f"http://127.0.0.1:{port}/tools/label", set()
    server = Server(workspace.root, "--no-worker", port=port, env={"TERRALABEL_PUBLIC_URL": base})
    with server, browser.new_context() as context:
        page = context.new_page()
        page.on("request", lambda request: addresses.add(request.url))
        page.goto(server.link)
        page.goto(f"{base}/projects/pool/label")
        assert on_screen(page)
        for path in ["/", "/account", "/docs", *(f"/projects/pool{tab.path}" for tab in TABS)]:
            assert page.goto(base + path).status == 200, path
            addresses.update(each for each in page.evaluate(ADDRESSES) if isinstance(each, str))
    ours = {address for address in addresses if address.startswith("http://127.0.0.1")}
    assert len(ours) > len(TABS)
    assert {address for address in ours if not address.startswith(f"{base}/")} == set()
