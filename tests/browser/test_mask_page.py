from playwright.sync_api import expect

from tests.support.recordings import ground, write_video


def test_a_video_is_imported_at_a_spacing_and_a_mask_drawn_on_it(
    page, api, tmp_path, assert_accessible
):
    api = api.new_project("drive")
    video = write_video(tmp_path / "a.mp4", (ground("sand", at) for at in range(40)))
    page.goto("/projects/drive/import")
    page.locator("#in-place [name=path]").fill(f'"{video}"')
    page.locator("#in-place button").click()
    expect(page.locator("#report")).to_contain_text("“a.mp4” (4 s), one every 1 s")
    page.get_by_label("Seconds between frames").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 frames of “a.mp4”")).to_be_visible(timeout=60_000)

    page.goto("/projects/drive/mask")
    shown = page.locator("#mask-picture").bounding_box()
    for at, (across, down) in enumerate([(0.01, 0.75), (0.99, 1.05)]):
        page.mouse.move(shown["x"] + across * shown["width"], shown["y"] + down * shown["height"])
        page.mouse.up() if at else page.mouse.down()
    page.get_by_role("button", name="Add a box").click()
    for edge, percent in ("Top", "0"), ("Right", "30"), ("Bottom", "10"):
        page.get_by_role("group", name="Box 2").get_by_label(edge).fill(percent)
    page.get_by_role("button", name="Save the mask").click()
    expect(page.get_by_text("The mask is in use")).to_be_visible(timeout=60_000)
    assert api.get("mask")["boxes"] == [[0, 0.75, 1, 1], [0, 0, 0.3, 0.1]]
    assert_accessible(page)

    page.get_by_role("button", name="Remove box 1").click()
    with page.expect_response("**/api/**/mask") as answer:
        page.get_by_role("button", name="Save the mask").click()
    api.wait(answer.value.json())
    assert api.get("mask")["boxes"] == [[0, 0, 0.3, 0.1]]
