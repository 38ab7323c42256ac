from playwright.sync_api import expect

from tests.support.chromium import on_screen
from tests.support.client import eventually
from tests.support.phone import PHONE


def test_ten_classes_are_in_view_on_a_short_laptop_and_a_finger_labels_on_a_phone(
    api, page, browser, site
):
    for number in range(10 - len(api.all("classes"))):
        api.post("classes", {"name": f"kind {number}"})
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto("/projects/pool/label")
    on_screen(page)
    assert page.locator(".top").bounding_box()["height"] <= 48
    expect(page.locator("#classes button")).to_have_count(10)
    for part in *page.locator("#classes button").all(), page.locator("#skip"):
        expect(part).to_be_in_viewport(ratio=1)

    state = page.context.storage_state()
    with browser.new_context(
        base_url=site, storage_state=state, viewport=PHONE, has_touch=True, is_mobile=True
    ) as context:
        phone = context.new_page()
        phone.goto("/projects/pool")
        phone.get_by_role("link", name="Label", exact=True).tap()
        on_screen(phone)
        phone.locator("#classes").get_by_role("button", name="kind 0").tap()
        eventually(lambda: list(api.labels().values()) == ["kind 0"], 20)
        phone.get_by_role("link", name="Grid").tap()
        phone.locator('#board:not([data-screen=""]) .tile').first.tap()
        expect(phone.locator(".tile.marked")).to_have_count(1)


def test_escape_closes_a_menu_and_does_nothing_else(page):
    page.goto("/projects/pool/settings")
    page.evaluate("""() => {
      document.querySelector("main").insertAdjacentHTML("afterbegin",
        '<details class="menu"><summary>Menu</summary><div><a href="#">Item</a></div></details>');
      document.addEventListener("keydown", () => (document.title = "heard"));
    }""")
    page.get_by_text("Menu").click()
    page.get_by_role("link", name="Item").press("Escape")
    expect(page.get_by_text("Item")).to_be_hidden()
    expect(page.get_by_text("Menu")).to_be_focused()
    assert page.title() != "heard"
