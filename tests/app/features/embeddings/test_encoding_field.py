import pytest
from playwright.sync_api import expect


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(
    ("path", "button", "header", "done"),
    [
        ("groups", "Group by this file", "name;group;année", "The groups"),
        ("embeddings", "Import embeddings", "name;x;année", "Use the built-in features alone"),
    ],
)
def test_a_page_takes_the_encoding_that_its_refusal_names(api, page, path, button, header, done):
    rows = [f"{each['name']};{at % 3};{at}" for at, each in enumerate(api.all("samples"))]
    data = "\r\n".join([header, *rows]).encode("cp1252")
    page.goto(f"/projects/{api.slug}/{path}")
    page.locator("details:has([type=file]) > summary").click()
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": data}
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name=button).click()
    expect(page.get_by_text("--encoding")).to_be_visible()
    page.console_errors.clear()
    page.locator("[type=file]").set_input_files(file)
    page.get_by_label("Encoding").fill("cp1252")
    page.get_by_role("button", name=button).click()
    expect(page.get_by_text(done, exact=True)).to_be_visible()
