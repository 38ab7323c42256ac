import shutil

from playwright.sync_api import expect

from tests.support.chromium import press_twice
from tests.support.images import CLASSES, true_class

READY = "#stage[data-sample]:not([data-sample=''])"


def answer_blind(api, page, *, truly=True):
    """Press class keys until the page moves on."""
    truth = {str(each["id"]): CLASSES.index(true_class(each)) for each in api.all("samples")}
    shown = "() => document.getElementById('stage')?.dataset.sample ?? 'left'"
    page.wait_for_selector("#blind")
    while (sample := page.wait_for_function(shown).json_value()) != "left":
        page.keyboard.press(str(1 + (truth[sample] + (not truly)) % 3))
    page.wait_for_load_state()


def test_the_project_page_leads_to_a_certified_download(api, page, workspace, assert_accessible):
    api.teach(8)
    page.goto("/projects/pool")
    page.get_by_role("link", name="Name a target").click()
    page.wait_for_url("**/finish#target")
    page.get_by_label("Wrong labels, at most").select_option(label="30%")
    page.get_by_role("button", name="Set the target").click()
    page.get_by_role("button", name="Freeze and test").click()
    page.wait_for_selector("#frame img")
    assert_accessible(page)
    answer_blind(api, page)
    expect(page.locator(".verdict h2")).to_have_text("Certified: at most 30% wrong, 95% sure.")
    assert_accessible(page)
    page.evaluate("window.print = () => (document.title = 'printed'); 0")
    page.get_by_role("button", name="Print").click()
    expect(page).to_have_title("printed")
    with page.expect_download() as download:
        page.click("#download")
    assert len(download.value.path().read_text().splitlines()) == 61
    page.goto("/projects/pool")
    expect(page.locator("#next-step")).to_have_text("Report and download")
    api.label(api.all("samples")[:1], "water")
    page.goto("/projects/pool/finish/1")
    expect(page.locator("#out-of-date")).to_contain_text("1 label was given or changed")
    shutil.rmtree(workspace.uploads)
    page.get_by_label("Format").select_option(label="Training set")
    page.click("#download")
    expect(page.locator("main")).to_contain_text("the file is no longer in its source")
    page.console_errors.clear()


def test_a_failed_test_says_so_and_what_to_do(api, page):
    api.teach(8)
    api.call("PUT", "finish/target", {"error": 0.05})
    api.post("certifications")
    page.goto("/projects/pool/finish/1/check")
    answer_blind(api, page, truly=False)
    expect(page.locator(".verdict h2")).to_have_text("Not certified: the test failed.")
    expect(page.locator(".next")).to_contain_text("The last test failed.")
    expect(page.locator("#next-step")).to_be_visible()
    page.goto("/projects/pool/finish/grid")
    page.wait_for_selector(".tile, #go-on:visible")


def test_a_second_press_or_a_renamed_class_adds_no_answer(api, page):
    api.teach(8)
    api.call("PUT", "finish/target", {"error": 0.05})
    api.post("certifications")
    page.goto("/projects/pool/finish/1/check")
    page.wait_for_selector(READY)
    press_twice(page, "1", 200, "#frame img")
    page.wait_for_selector(READY)
    expect(page.locator("#answered")).to_have_text("1 checked")
    api.call("PATCH", "classes/1", {"name": "woods"})
    page.keyboard.press("1")
    expect(page.locator("#empty")).to_contain_text("“forest” was renamed “woods”")
    page.console_errors.clear()
    page.goto("/projects/pool/finish")
    expect(page.locator(".next")).to_contain_text("The checks are on hold")
    expect(page.locator("#running")).to_contain_text("1 checked")


def test_an_audit_sitting_brings_the_accuracy_and_the_curve(api, page, assert_accessible):
    api.teach(5)
    page.goto("/projects/pool/accuracy")
    page.get_by_role("link", name="Audit 25 samples now").click()
    first = page.wait_for_selector(READY)
    sample = first.get_attribute("data-sample")
    page.keyboard.press("1")
    expect(page.locator("#answered")).to_have_text("1 of 25")
    expect(page.locator("#stage")).not_to_have_attribute("data-sample", "")
    page.keyboard.press("Backspace")
    expect(page.locator("#stage")).to_have_attribute("data-sample", sample)
    answer_blind(api, page)
    expect(page.locator("#pool .big")).to_contain_text("100.0%")
    expect(page.locator(".curve")).to_be_visible(timeout=120_000)
    assert_accessible(page)
