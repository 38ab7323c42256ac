from playwright.sync_api import expect

from tests.app.quality.onnx_export.conftest import tiny_backbones  # noqa: F401
from tests.support.forms import toast
from tests.support.onnx_models import ExportedModel


def test_a_model_is_made_shown_and_downloaded(api, page, assert_accessible):
    api.teach()
    page.goto("/projects/pool/export")
    page.get_by_text("or on a robot by ONNX").click()
    page.get_by_role("link", name="Make or download an ONNX model").click()
    page.get_by_role("button", name="Make the model").click()
    expect(toast(page)).to_contain_text("the standard ONNX model")
    expect(page.get_by_role("row", name="Blurred")).to_be_visible(timeout=120_000)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the standard model").click()
    assert download.value.suggested_filename == "pool.onnx"
    assert ExportedModel(download.value.path().read_bytes()).card["size"] == "standard"

    expect(changed := page.get_by_text("The classes have changed since")).to_be_hidden()
    api.call("PATCH", f"classes/{api.all('classes')[0]['id']}", {"name": "woods"})
    page.reload()
    expect(changed).to_be_visible()
