import re

from playwright.sync_api import expect

from tests.browser.test_grid import shown
from tests.browser.test_pool import listed


def test_the_plot_filters_the_pool_by_pointer_and_by_keys(api, page, assert_accessible):
    api.teach()
    page.goto("/projects/pool/explore")
    plot, entries = page.locator("#plot"), page.locator("#legend > *")
    expect(plot).to_have_attribute("data-points", "60", timeout=120_000)
    expect(entries).to_have_text(["forest", "water", "sand"])
    page.keyboard.press("c")
    expect(entries).to_have_text(["forest", "water", "sand", "Unlabeled"])
    page.keyboard.press("ArrowRight")
    expect(page.locator("#pointed img")).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("m")
    expect(page).to_have_url(re.compile(r"like=\d+"))

    page.keyboard.press("0")
    box = page.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 3)
    page.keyboard.down("Shift")
    page.mouse.down()
    for across, down in (0.5, 0), (0.5, 1), (0, 1):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
    page.mouse.up()
    page.keyboard.up("Shift")
    entries.get_by_text("Unlabeled").click()
    left = api.all("samples", area="0,0,32768,0,32768,65536,0,65536", status="unlabeled")
    assert 0 < len(left) < 51
    expect(page.locator("#count")).to_have_text(f"{len(left)} of 60 samples")
    expect(plot).to_have_attribute("data-points", str(len(left)))
    assert listed(page)[0] in {sample["id"] for sample in left}

    page.get_by_text("Use these").click()
    page.get_by_role("link", name="in a grid").click()
    assert set(shown(page)) <= {sample["id"] for sample in left}
