"""Markup, quotes and formulas in every name stay text."""

import csv
import json

from playwright.sync_api import expect

from terralabel.app.admin.overview.navigation import TABS
from tests.support.chromium import on_screen
from tests.support.images import collection, zipped

MARKUP = """=1+1,"'><i id=injected>{{7*7}}"""


def test_names_stay_text_in_pages_headers_and_exports(api, page):
    project = api.new_project(MARKUP, [f"{MARKUP}{kind}" for kind in ("forest", "water", "sand")])
    files = {f"{MARKUP}{name}": data for name, data in collection(8).items()}
    project.upload({"all.zip": zipped(files | {f"{MARKUP}.txt": b"text"})})
    taught = project.teach()
    project.colleague(MARKUP).label(taught[:1], f"{MARKUP}sand")
    project.call("PUT", "guide", {"instructions": MARKUP})
    project.call("PUT", f"guide/examples/{taught[1]['id']}")
    project.call("PUT", "grouping", {"by": "folder"})
    api.post("/tokens", {"name": MARKUP})
    for job, body in (
        ("comparisons", {"classifiers": ["max-entropy"]}),
        ("refinements", {}),
        ("clusterings", {}),
    ):
        project.run(job, body)

    base = f"/projects/{project.slug}"
    for path in [
        "/",
        "/account",
        f"{base}/samples/{taught[0]['id']}",
        *(base + tab.path for tab in TABS),
    ]:
        assert page.goto(path, wait_until="load").status == 200, path
        expect(page.locator("body"), path).to_contain_text(MARKUP, timeout=60_000)
        page.wait_for_timeout(250)  # scripts add more names after their first request
        assert page.locator("#injected").count() == 0, path
    page.goto(f"{base}/label")
    on_screen(page)
    assert MARKUP in page.locator("#classes").inner_text()

    export = project.get("export", format="csv")
    assert export.headers["content-disposition"] == f'attachment; filename="{project.slug}.csv"'
    rows = list(csv.DictReader(export.text.splitlines()))
    assert {row["name"] for row in rows} == {f"'{name}" for name in files}
    assert all(row["class"].startswith(f"'{MARKUP}") for row in rows)
    lines = project.get("export", format="jsonl").text.splitlines()
    assert {json.loads(line)["name"] for line in lines} == files.keys()
