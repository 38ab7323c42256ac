from playwright.sync_api import expect

from terralabel.models.classifiers import CLASSIFIERS
from tests.support.phone import assert_fits_a_phone

JOB = 120_000


def test_compare_open_a_cell_promote_and_roll_back(api, page, assert_accessible):
    api.teach(each=4)
    sand = next(each for each in api.get()["classes"] if each["name"] == "sand")
    api.call("PATCH", f"classes/{sand['id']}", {"name": "<b>sand & grit"})
    odd = api.all("samples")[-1]
    api.label([odd], "<b>sand & grit")
    page.goto("/projects/pool/comparison")
    page.get_by_role("button", name="Compare all classifiers").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text("within noise", timeout=JOB)
    expect(page.get_by_text("This is not the pool's accuracy")).to_be_visible()
    expect(page.locator("#kappa-error figure", has_text="RSLPP")).to_be_visible()
    expect(page.locator("#scores circle")).to_have_count(len(CLASSIFIERS))
    assert_accessible(page)
    assert_fits_a_phone(page)

    page.get_by_role("link", name="Block forest").click()
    page.get_by_role("link", name="1 labeled <b>sand & grit, taken for water").click()
    expect(page.locator("h1")).to_have_text("Labeled <b>sand & grit, and Block forest says water")
    expect(page.locator(".tiles li")).to_have_text([odd["name"]])
    page.get_by_role("link", name="Back to the comparison").click()

    page.get_by_role("button", name="Promote SVM").click()
    expect(page.locator("#serving h2")).to_contain_text("SVM", timeout=JOB)
    page.get_by_role("button", name="Roll back to the default").click()
    expect(page.locator("#serving h2")).to_contain_text("Graph forest", timeout=JOB)

    api.label([odd], "water")
    page.reload()
    expect(page.get_by_text("The labels have changed since")).to_be_visible()
