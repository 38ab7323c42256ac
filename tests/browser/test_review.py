from playwright.sync_api import expect

from tests.support.client import eventually


def under_review(page, other_than=None):
    shown = page.locator(f'#case:not([data-sample=""]):not([data-sample="{other_than}"])')
    return int(shown.get_attribute("data-sample", timeout=120_000))


def test_one_key_keeps_or_changes_a_suspect_label(page, api, assert_accessible):
    names = {sample["id"]: sample["name"] for sample in api.teach(12)[:2]}
    api.label([{"id": id_} for id_ in names], "water")
    page.goto("/projects/pool/review")
    page.get_by_role("button", name="Look for mistakes").click()

    first = under_review(page)
    expect(page.locator("#change")).to_contain_text("Change to forest")
    expect(page.locator(".sides img")).to_have_count(8)
    assert_accessible(page)
    page.keyboard.press("Shift+Enter")
    second = under_review(page, other_than=first)
    page.keyboard.press("3")
    eventually(lambda: api.labels()[names[second]] == "sand")
    page.keyboard.press("ArrowLeft")
    assert under_review(page) == second
    page.keyboard.press("Enter")

    eventually(lambda: api.labels()[names[second]] == "water" and not api.all("suspects"))
    assert api.labels()[names[first]] == "forest"
    expect(page.get_by_text("Nothing is left in this list")).to_be_visible()

    page.get_by_role("link", name="Go on to the likely-wrong predictions").click()
    skipped, (flag, kept, *_) = under_review(page), api.all("likely-wrong")
    page.keyboard.press("ArrowRight")
    assert (skipped, under_review(page, other_than=skipped)) == (flag["sample"], kept["sample"])
    page.keyboard.press("Enter")
    eventually(lambda: api.labels().get(kept["name"]) == kept["label"])
    assert flag["name"] not in api.labels()


def test_the_tree_of_clusters_leads_to_their_samples(page, assert_accessible):
    page.goto("/projects/pool/clusters")
    page.get_by_role("button", name="Find clusters").click()
    expect(page.locator(".leaf")).to_have_count(3, timeout=120_000)
    assert_accessible(page)
    page.locator(".leaf").first.click()
    expect(page.locator(".tiles img")).to_have_count(20)
    assert_accessible(page)
    with page.expect_response(
        lambda response: "/api/" in response.url and "/grid" in response.url
    ) as feed:
        page.get_by_role("link", name="Label these in the grid").click()
    assert feed.value.ok
