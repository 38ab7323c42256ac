from playwright.sync_api import expect

from tests.support.drives import DRIVE, drive_project, labels_by_second


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_drive_is_played_labeled_by_ranges_and_loses_nothing(
    page, api, tmp_path, assert_accessible
):
    drive, recording = drive_project(api, tmp_path)

    def stored():
        expect(page.locator("#saved")).to_have_text("All saved")
        return labels_by_second(drive, recording)

    page.goto("/projects/drive/timeline")
    expect(page.locator("#picture")).to_have_attribute("data-time", "0")
    lane = page.locator("#guessed").bounding_box()
    page.mouse.move(lane["x"] + lane["width"] * 11.5 / 40, lane["y"] + 5)
    page.mouse.down()
    page.mouse.move(lane["x"] + lane["width"] * 20.5 / 40, lane["y"] + 5)
    page.mouse.up()
    expect(page.locator("#chosen-range")).to_have_text("0:11.0 – 0:21.0")
    assert_accessible(page)
    press(page, "2", "2", "Home", *["Shift+ArrowRight"] * 5, "1")
    assert stored() == ["grass"] * 6 + [None] * 5 + ["sand"] * 10 + [None] * 19

    drive.run("trainings")
    press(page, "End")
    expect(page.locator("#verdict")).to_contain_text(DRIVE[-1])
    press(page, ".")
    expect(page.locator("#message")).to_contain_text("Uncertain stretch 1 of")

    page.route("**/ranges", lambda route: route.abort())
    press(page, "Escape", "End", "[", "ArrowLeft", "ArrowLeft", "]", "3")
    page.reload()
    expect(page.locator("#progress")).to_have_text("19 of 40 frames labeled")
    expect(page.locator("#saved")).to_contain_text("kept in this browser")
    page.unroute("**/ranges")
    assert stored()[-4:] == [None, "gravel", "gravel", "gravel"]
    page.console_errors.clear()
    press(page, "Backspace", "Backspace")
    assert stored() == [None] * 11 + ["sand"] * 10 + [None] * 19

    # The pool's frames are at whole seconds, so any other is from a clip.
    press(page, "Escape", "Home", "Space")
    page.locator('#picture[data-time*="."]').wait_for()
