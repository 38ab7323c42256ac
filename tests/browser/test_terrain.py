from PIL import Image
from playwright.sync_api import expect

from tests.support.chromium import on_screen
from tests.support.client import eventually
from tests.support.images import encoded
from tests.support.rasters import noise, raster
from tests.support.regions import ground, painted


def choose(page, name, data):
    page.set_input_files("#files", {"name": name, "mimeType": "x/y", "buffer": data})


def test_a_scene_is_cut_on_request_and_labeled_in_chosen_bands(page, api, assert_accessible):
    land = api.new_project("land", ["wet", "dry"])
    page.goto("/projects/land/import")
    choose(page, "scene.tif", raster(noise(4, 96, 96)))
    expect(page.get_by_label("Regions that follow")).to_be_checked()
    page.get_by_label("Square tiles").check()
    page.get_by_label("Tile size in pixels").fill("32")
    expect(page.locator("#tile-count")).to_have_text("gives up to 9 tiles")
    assert_accessible(page)
    page.locator("#choices").get_by_role("button", name="Import").click()
    eventually(lambda: land.get()["counts"]["samples"] == 9)

    page.goto("/projects/land/label")
    expect(page.locator("#outline")).to_be_visible()
    page.keyboard.press("PageDown")
    page.get_by_label("Stretch").select_option("local")
    chosen = '[src$="?bands=4%2C1%2C2&stretch=local"]'
    expect(page.locator(f"#frame img{chosen}, #around img{chosen}")).to_have_count(2)
    assert_accessible(page)
    shown = on_screen(page)
    page.keyboard.press("2")
    [labeled] = eventually(lambda: [s for s in land.all("samples") if s["label"]])
    assert (labeled["id"], labeled["label"]) == (shown, "dry")
    page.reload()
    expect(page.locator(f"#frame img{chosen}")).to_be_visible()


def test_a_photograph_is_cut_into_regions_on_request_and_one_key_answers(page, api):
    land = api.new_project("land", ["wet", "dry"])
    page.goto("/projects/land/import")
    choose(page, "frame.png", encoded(Image.fromarray(painted(ground()))))
    expect(page.get_by_label("Each file or frame, whole")).to_be_checked()
    page.get_by_label("Regions that follow").check()
    expect(page.locator("#report")).to_contain_text("1 image, cut into regions")
    page.locator("#choices").get_by_role("button", name="Import").click()
    eventually(lambda: land.get()["counts"]["samples"] > 100)

    page.goto("/projects/land/label")
    shown = on_screen(page)
    expect(page.locator("#around img")).to_be_visible()
    page.keyboard.press("2")
    [labeled] = eventually(lambda: [s for s in land.all("samples") if s["label"]])
    assert (labeled["id"], labeled["label"], labeled["file"]) == (shown, "dry", "frame.png")


def test_an_arrow_key_in_the_list_of_stretches_is_no_blind_answer(page, api):
    land = api.new_project("land", ["wet", "dry"])
    land.upload({"scene.tif": raster(noise(4, 96, 96))}, tile_size=32)
    page.goto("/projects/land/accuracy/audit")
    sample = on_screen(page)
    page.get_by_label("Stretch").press("ArrowRight")
    expect(page.get_by_label("Stretch")).to_have_value("bands")
    assert on_screen(page) == sample


def test_a_table_waits_until_its_columns_are_confirmed(page, api, assert_accessible):
    rows = api.new_project("rows", [])
    table = b"plot,<b>x</b>,y,cover\n7,1,2,wet\n8,3,4,dry\n9,5,6,wet\n10,7,8,\n"
    page.goto("/projects/rows/import")
    choose(page, "t.csv", table)
    page.locator("#choices").get_by_role("button", name="Cancel").click()
    expect(page.locator("#upload-note")).to_have_text("Nothing was imported.")

    choose(page, "t.csv", table)
    expect(page.get_by_label("Role of cover")).to_have_value("label")
    expect(page.get_by_role("cell", name="<b>x</b>", exact=True)).to_be_visible()
    assert rows.get()["counts"]["samples"] == 0
    assert_accessible(page)
    page.get_by_label("Role of plot").select_option("id")
    page.get_by_label("Use the label column").check()
    page.locator("#choices").get_by_role("button", name="Import").click()
    assert eventually(rows.labels) == {"7": "wet", "8": "dry", "9": "wet"}
