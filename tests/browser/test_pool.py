"""The pool browser, in a window narrow enough to start without the plot."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.app.annotate.viewer.test_cells import table
from tests.support.client import eventually
from tests.support.forms import agree, toast
from tests.support.images import collection, encoded, tile

POOL = "/projects/pool/pool"


@pytest.fixture(autouse=True)
def without_plot(page):
    page.set_viewport_size({"width": 1100, "height": 650})


def listed(page):
    tiles = page.locator('#samples[aria-busy="false"] .sample')
    tiles.first.wait_for()
    return tiles.evaluate_all("(tiles) => tiles.map((tile) => Number(tile.dataset.id))")


def test_the_filter_is_the_address_and_a_slow_answer_changes_nothing(api, page, assert_accessible):
    api.teach()
    sheet = "file,site,depth\n" + "".join(
        f"{name},{'north' if at % 4 else 'south'},{at}\n" for at, name in enumerate(collection())
    )
    api.upload({"fields.csv": sheet.encode()})
    page.goto(POOL)
    count, held = page.locator("#count"), []
    expect(count).to_have_text("60 samples")
    page.route(re.compile(r"\?prediction=sand(&sort=name)?$"), lambda route: held.append(route))
    predictions = page.get_by_role("group", name="Prediction")
    predictions.get_by_label("sand 20").check()
    predictions.get_by_label("water 20").check()
    expect(count).to_have_text("40 of 60 samples")
    assert len(held) == 2
    for route in held:
        with page.expect_request_finished(lambda request, late=route.request: request == late):
            route.continue_()
    page.evaluate("fetch('/healthz')")  # by now the page has read them
    assert count.inner_text() == "40 of 60 samples"
    page.get_by_label("south 10").check()
    expect(count).to_have_text("10 of 60 samples")
    page.get_by_label("depth from").fill("40")
    page.keyboard.press("Enter")
    expect(count).to_have_text("5 of 60 samples")
    page.select_option("#sort", "field.depth")
    page.click("#reverse")
    deepest = api.all("samples", name="sand/16")[0]
    eventually(lambda: listed(page)[0] == deepest["id"], 30)
    assert_accessible(page)

    page.locator(".sample").first.click()
    page.reload()
    expect(page.locator("#large-name")).to_have_text("sand/16.png")
    expect(page.locator("#facts")).to_contain_text("depth56")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#large-name")).to_have_text("sand/12.png")
    assert_accessible(page)
    page.go_back()
    page.get_by_role("button", name="Drop the filter depth: 40 or more").click()
    expect(count).to_have_text("10 of 60 samples")

    sand = next(each for each in api.all("classes") if each["name"] == "sand")
    api.call("PATCH", f"classes/{sand['id']}", {"name": "beach"})
    page.goto(f"{POOL}?label=sand")
    expect(count).to_have_text("3 of 60 samples")
    expect(page).to_have_url(re.compile("label=beach$"))


def test_labels_and_removals_are_confirmed_kept_and_undone(api, page):
    api.upload(collection(15, first=20))
    page.goto(f"{POOL}?status=unlabeled")
    ids, tiles = listed(page), page.locator(".sample")
    page.route("**/labels", lambda route: route.abort())
    tiles.nth(1).locator(".tick").click()
    tiles.nth(3).click(modifiers=["Shift"])
    page.keyboard.press("2")
    expect(toast(page)).to_contain_text("Labeled 3 samples “water”.")
    expect(page.locator("#saved")).to_contain_text("3 labels are kept in this browser")
    expect(tiles.nth(2)).to_contain_text("water")
    page.unroute("**/labels")
    expect(page.locator("#update")).to_have_text("Now 102: update")
    page.console_errors.clear()
    by_hand = api.labels()
    assert [s["id"] for s in api.all("samples", label="water")] == ids[1:4]
    assert listed(page) == ids, "no tile moves when it is labeled"

    page.keyboard.press("Control+a")
    page.keyboard.press("3")
    assert "Label 105 samples “sand”?" in agree(page)
    expect(toast(page)).to_contain_text("Labeled 105 samples")
    page.reload()
    expect(page.locator("#count")).to_have_text("0 of 105 samples")
    page.keyboard.press("Control+z")
    expect(page.locator("#count")).to_have_text("102 of 105 samples")
    assert api.labels() == by_hand

    for key in "ArrowRight", "Enter":
        page.keyboard.press(key)
    page.locator(f'#stage[data-sample="{ids[0]}"]').wait_for()
    page.keyboard.press("1")
    expect(page.locator("#history")).to_contain_text("forest by admin")
    for key in "Escape", "Shift+ArrowRight", "Shift+Delete":
        page.keyboard.press(key)
    assert "2 samples and 1 label" in agree(page)
    expect(page.locator("#count")).to_have_text("100 of 103 samples")
    toast(page).get_by_role("button", name="Undo").click()
    expect(page.locator("#count")).to_have_text("101 of 105 samples")


def test_a_million_samples_keep_the_document_small_and_the_last_in_reach(api, page):
    real = [sample["id"] for sample in api.all("samples")]
    ids = np.resize(np.array(real[1:], "<i4"), 1_000_000)
    ids[-1] = real[0]
    page.route("**/matches?*", lambda route: route.fulfill(body=ids.tobytes()))
    page.goto(POOL)
    listed(page)
    page.keyboard.press("End")
    expect(page.locator("#place-999999")).to_be_in_viewport(ratio=1)
    assert listed(page)[-1] == real[0]
    assert len(listed(page)) < 100
    page.keyboard.press("Control+a")
    expect(toast(page)).to_contain_text("At most 100,000")


def test_near_copies_are_labeled_or_thinned_on_a_phone(api, page, assert_accessible):
    snow = tile("snow", 0)
    api.upload({f"copies/{name}.png": encoded(snow) for name in "abc"})
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(POOL)
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Identical 3").check()
    page.get_by_role("button", name="Show 3 samples").click()
    page.get_by_role("button", name="Near-copies").click()
    page.get_by_role("button", name="Label the set").click()
    expect(page.locator("#chosen-count")).to_have_text("3 selected")
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.keyboard.press("3")
    expect(page.locator("#sets .says")).to_have_text(["Labeled sand✓"] * 3)
    page.get_by_role("button", name="Keep only this").nth(1).click()
    assert "keeps “copies/b.png”" in agree(page)
    expect(page.get_by_text("No near-copies")).to_be_visible()
    assert api.labels() == {"copies/b.png": "sand"}


def test_an_annotator_sees_a_rows_cells_but_no_history_or_removal(api, page):
    plots = api.new_project("Plots")
    plots.upload({"plots.csv": table().encode()})
    plots.label(plots.all("samples")[:1], "forest")
    page.context.clear_cookies()
    page.set_extra_http_headers(plots.colleague("ann").headers)
    page.goto("/projects/plots/pool")
    first = page.locator(".sample").first
    expect(first).to_contain_text(re.compile("Row p0.*seen on day 0"))
    first.click()
    expect(page.locator(".row-cells")).to_contain_text(re.compile("Row p0.*seen on day 0"))
    expect(page.locator("#facts")).to_contain_text("forest")
    assert "admin" not in page.locator("#large").inner_text()
    assert page.locator('#remove, #remove-one, [data-feeds="export"]').count() == 0
    page.goto("/projects/plots/label")
    expect(page.locator(".row-cells")).to_contain_text("seen on day")
