from playwright.sync_api import expect

from tests.support.forms import agree, toast


def test_an_action_keeps_other_edits_and_says_what_it_did(api, page, assert_accessible):
    api.teach()
    for name in "spare", "{name}<b>", "last":
        api.post("classes", {"name": name})
    page.goto("/projects/pool/classes")
    page.evaluate("window.sameDocument = true")
    expect(page.locator(".class-row").first).to_contain_text("3 labels")
    assert page.locator(".class-row .strip img").count() == 9

    def row(name):
        return page.get_by_role("form", name=f"Class {name}", exact=True)

    row("last").get_by_label("Name").fill("unsaved")
    page.get_by_label("Give the labels of").select_option(label="last")
    row("forest").get_by_label("Key").fill("é")
    row("forest").get_by_label("Key").press("Enter")
    expect(row("forest").get_by_role("alert")).to_contain_text("must be one digit")
    page.console_errors.clear()
    row("water").get_by_label("Name").fill("lake")
    row("water").get_by_label("Name").press("Enter")
    expect(toast(page)).to_have_text("Saved the class “lake”.")
    expect(row("lake").get_by_label("Name")).to_be_focused()

    page.get_by_role("button", name="Delete spare").click()
    assert_accessible(page)
    page.keyboard.press("Escape")
    assert len(api.all("classes")) == 6
    for name in "spare", "{name}<b>":
        page.get_by_role("button", name=f"Delete {name}").click()
        assert f"“{name}”? " in agree(page).replace("\n\n", " ")
        expect(toast(page)).to_have_text(f"Deleted the class “{name}”.")
    expect(row("last").get_by_label("Name")).to_have_value("unsaved")
    expect(row("forest").get_by_label("Key")).to_have_value("é")
    expect(row("forest").get_by_role("alert")).to_be_visible()
    page.locator("[name=into]").select_option(label="sand")
    page.get_by_role("button", name="Merge", exact=True).click()
    assert "Merge “last” (0 labels) into “sand” (3 labels)?" in agree(page)
    expect(row("last")).to_have_count(0)
    expect(page.locator("[name=into]")).to_have_value("")
    assert page.evaluate("window.sameDocument")

    page.goto("/projects/pool/guide")
    expect(toast(page)).to_contain_text("Merged “last”")
    page.get_by_label("What annotators should know").fill("Not saved yet")
    page.get_by_role("button", name="Show").first.click()
    expect(page.get_by_role("button", pressed=True)).to_be_focused()
    expect(page.get_by_label("What annotators should know")).to_have_value("Not saved yet")

    page.goto("/account")
    page.get_by_label("What it is for").fill("notebook")
    page.get_by_role("button", name="Make a token").dblclick()
    expect(page.get_by_role("listitem").filter(has_text="notebook")).to_have_count(1)
    secret = page.locator("output:not(:empty)").inner_text()
    page.get_by_label("New password").fill("a long enough password")
    page.get_by_label("New password").press("Enter")
    expect(toast(page)).to_have_text("Saved your password.")
    expect(page.get_by_label("New password")).to_have_value("")
    expect(page.locator("output")).to_have_text(secret)
    assert api.with_token(secret).get()["slug"] == "pool"


def test_a_part_that_cannot_refresh_itself_says_so_until_it_can(page):
    page.goto("/projects/pool/jobs")
    page.route("**/jobs?*", lambda route: route.abort())
    expect(page.locator(".stale")).to_contain_text("The server cannot be reached.")
    page.unroute("**/jobs?*")
    expect(page.locator(".stale")).to_have_count(0)
    page.console_errors.clear()


def test_a_reviewer_sees_a_miss_and_rules_for_the_answer(api, page, assert_accessible):
    api.label(api.all("samples")[:1], "water")
    ann = api.colleague("ann")
    page.goto("/projects/pool/team")
    page.get_by_label("Share of the queue").select_option(label="5%")
    page.get_by_role("button", name="Set checks").click()
    expect(toast(page)).to_have_text("Known-answer checks are now 5% of the queue.")
    api.call("PUT", "known-answers", {"share": 1})
    ann.label(ann.take(1), "sand")
    page.reload()
    expect(page.locator("#checks")).to_contain_text("0 of 1")
    page.get_by_role("link", name="See 1 miss").click()
    assert_accessible(page)
    page.get_by_role("button", name="The answer is right").click()
    assert "from water to sand" in agree(page)
    expect(page.get_by_role("heading", name="No misses")).to_be_visible()
    assert api.get("known-answers")["people"][0]["score"] == 1
