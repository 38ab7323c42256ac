from playwright.sync_api import expect

from tests.browser.test_labeling import LABEL, labels, saved
from tests.support.chromium import on_screen, press_twice

FORM = """(attributes) => {
  const form = document.createElement("form");
  for (const [name, value] of Object.entries(attributes)) form.setAttribute(name, value);
  form.innerHTML = "<input id=field name=name value=x><button>Go</button><output></output>";
  document.querySelector("main").prepend(form);
  htmx.process(form);
}"""


def test_a_key_pressed_twice_labels_only_the_sample_that_was_seen(api, page):
    page.goto(LABEL)
    sample = on_screen(page)
    press_twice(page, "1", 200, "#frame img")
    saved(page)
    assert labels(api) == {sample: "forest"}


def test_three_labels_a_second_all_count(api, page):
    page.goto(LABEL)
    on_screen(page)
    page.wait_for_load_state("networkidle")  # the next image is in hand
    press_twice(page, "1", 300, "#frame img")
    saved(page)
    assert list(labels(api).values()) == ["forest", "forest"]


def test_a_double_click_on_a_class_labels_once_however_slow(api, page):
    page.goto(LABEL)
    sample = on_screen(page)
    page.locator("#classes button").first.click()
    on_screen(page, other_than=sample)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    saved(page)
    assert labels(api) == {sample: "forest"}
    expect(page.locator("#classes button").first).not_to_be_focused()


def test_a_form_is_sent_once_while_the_next_page_comes(page):
    sent = []
    page.goto("/projects/pool/classes")
    page.route("**/made", lambda route: (sent.append(1), route.fulfill(json={})))
    page.route("**/next", lambda route: route.fulfill(status=204))  # the old page stays
    page.evaluate(FORM, {"hx-post": "/made", "data-done": "Made.", "data-then": "/next"})
    with page.expect_response("**/next"):
        page.press("#field", "Enter", no_wait_after=True)
    page.keyboard.press("Enter")
    page.evaluate("fetch('/next')")
    assert sent == [1]


def test_a_held_enter_sends_a_form_once(page):
    page.goto("/projects/pool/classes")
    page.evaluate(FORM, {})
    page.evaluate("window.sent = 0; onsubmit = () => (sent++, false); 0")
    page.focus("#field")
    for _ in range(3):
        page.keyboard.down("Enter")
    assert page.evaluate("sent") == 1
