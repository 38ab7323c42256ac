from itertools import pairwise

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
    assert shown(opened.value)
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


def test_the_way_to_the_target_is_even_however_the_guess_swings(api, page):
    api.teach(8)
    api.call("PUT", "finish/target", {"error": 0.005})
    page.goto("/projects/pool/finish/grid")
    tiles = shown(page)
    page.locator(".tile").first.click()
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator("#left")).to_have_text(f"{len(tiles)} looked at, 1 corrected")
    page.keyboard.press("Backspace")
    expect(page.locator("#left")).to_have_text("0 looked at, 0 corrected")

    shares = page.evaluate(SHARES, [863, 387, 106, 827, 413, 579, 571, 364, 467, 404, 328, 292])
    steps = [later - earlier for earlier, later in pairwise([0, *shares])]
    assert 0 < max(steps) < 1.5 * min(steps)


SHARES = """async (guesses) => {
  const { startTally, tallied } = await import("/static/annotate/grid/tally.js");
  let tally = startTally("");
  return guesses.map((left) => (tally = tallied(tally, 48, 0, left)).share);
}"""
