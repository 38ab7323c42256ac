import numpy as np
from playwright.sync_api import expect

from tests.app.exchange.maps.scenes import ROTATED, shore
from tests.app.exchange.maps.test_drawings import CORRECTED, Board
from tests.support.client import eventually
from tests.support.phone import assert_fits_a_phone
from tests.support.rasters import noise, raster
from tests.support.regions import CLASSES, region_photos, region_scene

# Where a pixel of the scene is on the screen, and the overlay's colour there.
PLACE = """([x, y]) => {
  const box = document.querySelector('img[src*="/image/0/0/0"]').getBoundingClientRect();
  return [box.x + x * box.width / 256, box.y + y * box.height / 256];
}"""
COLOUR = """([x, y]) => [...document.querySelectorAll(".overlay canvas")].flatMap((canvas) => {
  const box = canvas.getBoundingClientRect();
  const [across, down] = [(x - box.x) / box.width, (y - box.y) / box.height];
  if (across < 0 || down < 0 || across >= 1 || down >= 1) return [];
  return [...canvas.getContext("2d").getImageData(256 * across, 256 * down, 1, 1).data];
})"""


def test_clicked_tiles_are_labeled_and_the_model_colours_the_rest(api, page, assert_accessible):
    page.goto("/projects/pool/map")
    expect(page.get_by_role("link", name="Import a scene")).to_be_visible()
    land = api.new_project("land", ["wet", "dry"])
    land.upload({"shore.tif": raster(shore(), transform=ROTATED, nodata=0)}, tile_size=16)
    wet, dry = ([*bytes.fromhex(each["color"][1:]), 255] for each in land.all("classes"))
    page.goto("/projects/land/map")
    page.locator("#opacity").fill("1")
    expect(page.locator("#counts")).to_contain_text("0 of 59 tiles labeled", timeout=30_000)
    page.locator("img.leaflet-tile-loaded").wait_for()

    def click(x, y):
        page.mouse.click(*page.evaluate(PLACE, [x, y]))

    def colour(x, y):
        return page.evaluate(COLOUR, page.evaluate(PLACE, [x, y]))

    click(5, 5)
    expect(page.locator("#verdict")).to_contain_text("Left out")
    click(149, 89)
    page.get_by_role("button", name="dry").click()
    expect(page.locator("#verdict")).to_have_text("Labeled dry")
    click(47, 33)
    for key in "1", "ArrowDown", "1", "ArrowRight", "ArrowRight", "2", "ArrowUp", "1", "Backspace":
        page.keyboard.press(key)
    tiles = {"144,80": "dry", "32,32": "wet", "32,48": "wet", "64,48": "dry"}
    eventually(lambda: land.labels() == {f"shore.tif#{at}": name for at, name in tiles.items()})
    eventually(lambda: [colour(62, 70), colour(66, 70), colour(72, 40)] == [wet, dry, dry])
    assert colour(5, 5) == [0, 0, 0, 0]
    expect(page.locator("#verdict")).to_contain_text("Predicted dry")
    assert_accessible(page)

    page.keyboard.press(",")
    expect(page.locator("#ramp")).to_be_visible()
    eventually(lambda: colour(63, 70) not in (wet, dry, [0, 0, 0, 0]), 20)
    page.keyboard.press(".")
    page.keyboard.press("Enter")
    eventually(lambda: len(land.labels()) == 5)

    page.reload()
    page.locator("img.leaflet-tile-loaded").wait_for()
    click(149, 89)
    expect(page.locator("#verdict")).to_have_text("Labeled dry")
    page.get_by_role("button", name="Erase").click()
    eventually(lambda: "shore.tif#144,80" not in land.labels(), 20)
    assert_fits_a_phone(page)

    page.get_by_role("link", name="Class areas").click()
    expect(page.locator("tbody th")).to_have_text(["wet", "dry", "In all"])
    expect(page.locator("main")).to_contain_text("131.1")
    assert_accessible(page)
    assert_fits_a_phone(page)


def test_zoomed_out_erase_clears_the_label_that_is_shown_and_not_its_neighbour(api, page):
    land = api.new_project("land", ["wet", "dry"])
    land.upload({"wide.tif": raster(noise(3, 74, 2960))}, tile_size=74)
    ids = {each["name"]: each["id"] for each in land.all("samples")}
    land.send(
        {"sample": ids["wide.tif#0,0"], "class": "wet"},
        {"sample": ids["wide.tif#74,0"], "class": "dry"},
    )
    page.goto("/projects/land/map#2/72.5/40")
    expect(page.locator("#counts")).to_contain_text("2 of 40 tiles labeled")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#verdict")).to_have_text("Labeled wet")
    # At a quarter of the size, pixel 74 stands for 72 too.
    page.goto("/projects/land/map#-2/72.5/40")
    expect(page.locator("#verdict")).to_have_text("Labeled dry")
    page.get_by_role("button", name="Erase").click()
    eventually(lambda: len(land.labels()) == 1)
    assert land.labels() == {"wide.tif#0,0": "wet"}


def test_bands_change_at_any_zoom_and_the_keys_outlast_the_controls(api, page):
    land = api.new_project("land", ["wet", "dry"])
    land.upload({"wide.tif": raster(noise(4, 300, 1500))}, tile_size=300)
    page.goto("/projects/land/map")
    page.locator("img.leaflet-tile-loaded").first.wait_for()
    page.locator("#stretch").select_option("bands")
    page.locator("#combination").select_option(label="Only band 2")
    page.locator("img.leaflet-tile-loaded[src*='bands=2&stretch=bands']").first.wait_for()
    expect(page.locator("#message")).to_be_empty()

    page.locator("#map").click()
    page.locator("#opacity").click()
    page.keyboard.press("1")
    page.locator("#overlay").dispatch_event("pointerdown")
    page.locator("#overlay").focus()
    page.locator("#overlay").select_option("labels")
    for key in "ArrowRight", "2":
        page.keyboard.press(key)
    eventually(lambda: land.labels() == {"wide.tif#600,0": "wet", "wide.tif#900,0": "dry"}, 20)

    version = land.run("trainings")["model"]
    expect(page.locator("#published")).to_be_hidden()
    land.call("PUT", "published", {"model": version})
    expect(page.locator("#published")).to_contain_text(f"published version {version},")


def open_regions(api, page, files):
    land = api.new_project("land", CLASSES)
    land.upload({path.name: path.read_bytes() for path in files}, regions=True)
    page.goto("/projects/land/map")
    expect(page.locator("#counts")).to_contain_text("regions labeled", timeout=30_000)
    page.locator("img.leaflet-tile-loaded").wait_for()
    return Board(land)


def drag(page, *points):
    page.mouse.move(*page.evaluate(PLACE, points[0]))
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*page.evaluate(PLACE, point), steps=3)
    page.mouse.up()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_strokes_teach_the_model_and_corrections_outlast_a_reload(
    api, page, assert_accessible, tmp_path
):
    board = open_regions(api, page, [region_scene(tmp_path)])
    colours = [[*bytes.fromhex(each["color"][1:]), 255] for each in board.api.all("classes")]
    page.locator("#opacity").fill("1")
    press(page, "\\ ; 1")
    drag(page, [20, 20], [30, 60])
    press(page, "2")
    drag(page, [108, 27])
    press(page, "3")
    drag(page, [170, 20], [160, 60])
    unlabeled = [page.evaluate(PLACE, point) for point in ([30, 130], [108, 133], [170, 130])]
    eventually(lambda: [page.evaluate(COLOUR, place) for place in unlabeled] == colours, 60)

    press(page, "; ' 2")
    for corner in [10, 100], [40, 100], [5, 5], [40, 120], [10, 120]:
        drag(page, corner)
        if corner == [5, 5]:
            press(page, "Backspace")
    press(page, "Enter")
    expect(page.locator("#counts")).to_contain_text("1 correction")
    expected = np.zeros((160, 192), bool)
    expected[100:120, 10:40] = True
    assert ((board.read()[2] == CORRECTED) == expected).all()
    assert_accessible(page)

    page.reload()
    expect(page.locator("#counts")).to_contain_text("1 correction")
    page.locator("img.leaflet-tile-loaded").wait_for()
    drag(page, [20.5, 110.5])
    # 205 m east and 1,105 m south of the corner, which lies at 45.15348° N on the 15th meridian.
    expect(page.locator("#pointed")).to_contain_text("Corrected to water · 45.1435")
    expect(page.locator("#pointed")).to_contain_text("N, 15.0026")
    press(page, "Shift+Delete")
    expect(page.locator("#verdict")).to_contain_text("Predicted forest")
    press(page, "Backspace")
    expect(page.locator("#verdict")).to_have_text("Corrected to water")
    drag(page, [170, 20])
    expect(page.locator("#verdict")).to_have_text("Labeled field")
    press(page, "Shift+Delete")
    expect(page.locator("#verdict")).to_contain_text("Predicted")

    for is_visible in False, True:
        page.get_by_role("button", name="Image only").click()
        expect(page.locator(".overlay")).to_have_css("opacity", str(int(is_visible)))


def test_what_is_drawn_on_a_photograph_while_the_server_is_away_arrives_in_order(
    api, page, tmp_path
):
    board = open_regions(api, page, region_photos(tmp_path / "photos", 1).iterdir())
    expect(page.locator(".leaflet-control-scale")).to_contain_text("px")
    for route in "labels", "drawings":
        page.route(f"**/{route}", lambda route: route.abort())
    drag(page, [20, 20])
    press(page, "3 ; 1")
    drag(page, [20, 20])
    drag(page, [20, 140], [60, 140])
    press(page, "Backspace ' 2")
    drag(page, [150, 80], [180, 80])
    expect(page.locator("#saved")).to_contain_text("kept in this browser")
    page.reload()
    # Two strokes stand, each drawn as a line and its shadow.
    expect(page.locator("#map svg path")).to_have_count(4)
    page.unroute_all()
    expect(page.locator("#saved")).to_have_text("All saved")
    expect(page.locator("#map svg path")).to_have_count(0)
    assert list(board.api.labels().values()) == ["forest"]
    assert board.read()[2][80, 165] == CORRECTED
    page.console_errors.clear()
