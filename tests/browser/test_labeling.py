import pytest
from playwright.sync_api import expect

from tests.support import firefox
from tests.support.chromium import on_screen
from tests.support.client import eventually

pytestmark = firefox.TOO
LABEL = "/projects/pool/label"
LOSE_THE_FIRST_RECEIPT = """() => {
  const send = fetch;
  window.receipts = [];
  window.fetch = async (url, options) => {
    const response = await send(url, options);
    if (url.endsWith("/labels") && receipts.push(await response.clone().json()) === 1)
      throw new TypeError("The answer was lost");
    return response;
  };
}"""


def labels(api):
    return {sample["id"]: sample["label"] for sample in api.all("samples", status="labeled")}


def press(page, key):
    """Press a key on the sample on screen, wait for the next, and return the first."""
    sample = on_screen(page)
    page.keyboard.press(key)
    on_screen(page, other_than=sample)
    return sample


def saved(page):
    expect(page.locator("#saved")).to_have_text("All saved", timeout=20_000)


@pytest.fixture
def labeling(page):
    page.goto(LABEL)
    on_screen(page)
    return page


def test_each_key_labels_the_image_on_screen(api, labeling):
    expected = {}
    for key, name in [("1", "forest"), ("Numpad2", "water"), ("3", "sand")] * 3:
        assert f"/samples/{on_screen(labeling)}/" in labeling.locator("#frame img").get_attribute(
            "src"
        )
        expected[press(labeling, key)] = name
    saved(labeling)
    assert labels(api) == expected


def test_enter_accepts_the_suggestion_and_the_page_says_why(api, page):
    api.teach()
    page.goto(LABEL)
    while "learn most" not in (on_screen(page) and page.locator("#reason").inner_text()):
        press(page, "1")
    suggestion = page.locator("#suggestion strong").inner_text()
    assert 0 <= float(page.locator("#margin-value").inner_text()) <= 1
    sample = press(page, "Enter")
    saved(page)
    assert labels(api)[sample] == suggestion


def test_azerty_digits_work_and_a_held_key_labels_once(api, labeling):
    sample = on_screen(labeling)
    labeling.locator("body").dispatch_event("keydown", {"key": "é", "code": "Digit2"})
    held = on_screen(labeling, other_than=sample)
    for _ in range(6):
        labeling.keyboard.down("1")
        labeling.wait_for_timeout(60)
    labeling.keyboard.up("1")
    saved(labeling)
    assert labels(api) == {sample: "water", held: "forest"}


def test_keys_pressed_before_the_next_image_is_painted_label_nothing(api, labeling):
    sample = on_screen(labeling)
    burst = "key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    labeling.evaluate(f"['1', '2', '3'].forEach({burst})")
    saved(labeling)
    assert labels(api) == {sample: "forest"}


def test_typing_finds_a_class_or_adds_one(api, labeling):
    labeling.keyboard.type("wa")
    found = press(labeling, "Enter")
    labeling.keyboard.type("lava <b>2")
    added = press(labeling, "Enter")
    again = press(labeling, "4")
    saved(labeling)
    assert labels(api) == {found: "water", added: "lava <b>2", again: "lava <b>2"}


def test_undo_skip_unusable_and_correcting_a_recent_label(api, labeling):
    corrected, undone = press(labeling, "1"), press(labeling, "1")
    press(labeling, "Backspace")
    assert press(labeling, "ArrowRight") == undone
    unusable = press(labeling, "Delete")
    saved(labeling)
    labeling.reload()
    waiting = on_screen(labeling)
    labeling.get_by_title("Change: forest").click()
    assert on_screen(labeling, other_than=waiting) == corrected
    press(labeling, "3")
    saved(labeling)
    assert labels(api) == {corrected: "sand"}
    assert [sample["id"] for sample in api.all("samples", status="unusable")] == [unusable]


def test_zoom_and_the_list_of_keys(labeling):
    labeling.keyboard.press("Space")
    expect(labeling.locator("#frame")).to_have_css("scale", "2.5")
    labeling.keyboard.press("?")
    expect(labeling.get_by_role("dialog")).to_contain_text("Accept the suggestion")


def test_labels_wait_through_an_outage_a_reload_and_a_second_tab(api, labeling):
    context = labeling.context
    context.route("**/labels", lambda route: route.abort())
    expected = {press(labeling, "2"): "water" for _ in range(3)}
    expect(labeling.locator("#saved")).to_contain_text("3 labels are kept")
    labeling.reload()
    second = context.new_page()
    second.goto(LABEL)
    expected[press(second, "1")] = "forest"
    assert labels(api) == {}
    context.unroute("**/labels")
    saved(labeling)
    assert labels(api) == expected
    assert api.run("trainings")["labels"] == 4
    labeling.console_errors.clear()


def test_a_label_whose_answer_was_lost_is_not_doubled(api, labeling):
    labeling.evaluate(LOSE_THE_FIRST_RECEIPT)
    press(labeling, "1")
    saved(labeling)
    receipts = labeling.evaluate("receipts")
    assert receipts == [{"stored": 1, "repeated": 0}, {"stored": 0, "repeated": 1}]


def test_an_exhausted_pool_says_what_comes_next(api, page):
    api.label(api.all("samples")[1:])
    page.goto(LABEL)
    on_screen(page)
    page.keyboard.press("1")
    expect(page.locator("#empty")).to_contain_text("Every sample is labeled", timeout=20_000)
    eventually(lambda: len(labels(api)) == 60)
