from playwright.sync_api import expect

from tests.support.chromium import on_screen
from tests.support.client import PASSWORD, eventually


def test_an_invited_person_labels_with_the_guide_and_survives_being_signed_out(
    api, page, assert_accessible
):
    example = api.teach()[0]
    api.call("PUT", f"guide/examples/{example['id']}")
    api.call("PUT", "guide", {"instructions": "Pick what covers most of the tile."})
    page.goto("/projects/pool/team")
    page.get_by_role("button", name="Make an invitation link").click()
    link = page.locator("code output:not(:empty)").inner_text()

    page.context.clear_cookies()
    page.goto(link)
    assert_accessible(page)
    page.get_by_label("Your name").fill("newcomer")
    page.get_by_label("A password").fill(PASSWORD)
    page.get_by_role("button", name="Join").click()
    on_screen(page)
    expect(page.get_by_role("complementary")).to_contain_text("covers most")
    expect(page.get_by_alt_text("An example of forest")).to_be_visible()
    assert_accessible(page)

    page.context.clear_cookies()
    page.keyboard.press("1")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Name").fill("newcomer")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    eventually(lambda: len(api.labels()) == 10, 30)
    assert api.get("agreement")["people"][-1]["labels"] == 1
    page.console_errors.clear()


def test_a_reviewer_settles_a_disagreement_with_one_key(api, page, assert_accessible):
    for name, given in ("one", "sand"), ("two", "water"):
        api.colleague(name).send({"sample": 1, "class": given})
    page.goto("/projects/pool/team")
    assert_accessible(page)
    page.get_by_role("link", name="Settle them").click()
    expect(page.locator("#dispute")).to_have_attribute("data-sample", "1")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Settle on that class")
    page.keyboard.press("2")
    page.keyboard.press("Escape")
    page.keyboard.press("1")
    expect(page.locator("#message")).to_contain_text("Nothing is in dispute")
    eventually(lambda: list(api.labels().values()) == ["forest"], 30)
    page.goto("/projects/pool/samples/1")
    expect(page.locator("#history li")).to_have_count(3)
    assert_accessible(page)
