from playwright.sync_api import expect

from tests.browser.test_grid import press_for_next, shown


def test_marks_outlast_a_reload_and_stay_in_their_own_tab(api, page):
    page.set_viewport_size({"width": 900, "height": 420})
    page.goto("/projects/pool/grid")
    tiles = shown(page)
    page.keyboard.press("1")
    page.locator(".tile").nth(2).click()
    page.keyboard.press("2")
    # A tab that a page opens gets a copy of its storage, as a duplicated one does.
    with page.expect_popup() as opened:
        page.evaluate("open(location.href)")
    assert not set(shown(opened.value)) & set(tiles)
    expect(opened.value.locator(".tile.marked")).to_have_count(0)
    opened.value.close()

    for again in (page.reload, lambda: (page.goto("/projects/pool"), page.go_back())):
        again()
        assert shown(page) == tiles
        expect(page.locator(".tile.marked")).to_have_text(["water"])
    press_for_next(page, "Enter")
    expect(page.locator("#saved")).to_have_text("All saved")
    labels = {each["id"]: each["label"] for each in api.all("samples") if each["label"]}
    assert labels == dict.fromkeys(tiles, "forest") | {tiles[2]: "water"}
    page.reload()
    assert not set(shown(page)) & set(tiles)
