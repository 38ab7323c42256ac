from playwright.sync_api import expect

from tests.app.quality.change.test_change import two_years
from tests.support.phone import assert_fits_a_phone


def test_change_is_shown_audited_and_dated(api, page, tmp_path, assert_accessible):
    land = two_years(api, tmp_path, tile_size=16)
    page.goto("/projects/land/map")
    page.select_option("#overlay", "change")
    expect(page.locator("img.overlay")).to_be_visible(timeout=30_000)
    page.get_by_role("link", name="Change in hectares").click()
    expect(page.locator("#transitions tr").nth(1)).to_contain_text("30.74", timeout=30_000)
    assert_accessible(page)
    assert_fits_a_phone(page)

    page.click("#audit")
    expect(page.locator("#frame img")).to_be_visible(timeout=30_000)
    assert land.post("change/answers", {})["items"][0]["image_url"] in page.locator(
        "#frame img"
    ).get_attribute("src")

    page.goto("/projects/land/map/change")
    page.get_by_label("farm_2021.tif").fill("2019")
    page.keyboard.press("Enter")
    expect(page.locator("main .empty")).to_contain_text("two dates", timeout=30_000)
