import csv
import io
import json

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio.vrt import WarpedVRT
from sqlalchemy import select, update
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.core.projects.tables import Project
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.exchange.maps.pixel_map import PixelMap
from terralabel.app.pool.tables import Scene
from terralabel.app.quality.change.change_map import ChangeMap, pixels_of, two_dates
from terralabel.app.quality.change.tables import ChangeQuestion
from terralabel.app.readers.scenes.layout import Window
from tests.support.client import eventually
from tests.support.regions import CLASSES, ground, painted, write_raster

# A pixel of 10 m on a UTM zone's middle, where the grid is 0.9996 of the ground.
PIXEL = 0.01 / 0.9996**2
BEFORE = ground()
AFTER = BEFORE.copy()
AFTER[32:96, 16:64] = 2
CLOUD = np.s_[128:, :32]


def later(folder, name="farm_2021.tif"):
    values = painted(AFTER, seed=1)
    values[CLOUD] = 0
    return write_raster(folder / name, values, nodata=0)


def paint(land, truths):
    """Label every sample of these scenes by its middle."""
    entries = []
    for sample in land.all("samples", limit=1000):
        name, _, place = sample["name"].partition("#")
        x, y = sample.get("point") or (int(n) + 8 for n in place.split(","))
        entries.append({"sample": sample["id"], "class": CLASSES[truths[name][y, x]]})
    for start in range(0, len(entries), 500):
        land.send(*entries[start : start + 500])


def two_years(api, folder, after=AFTER, **options):
    land = api.new_project("land", CLASSES)
    files = write_raster(folder / "farm_2019.tif", painted(BEFORE)), later(folder)
    land.upload({file.name: file.read_bytes() for file in files}, **options)
    paint(land, {"farm_2019.tif": BEFORE, "farm_2021.tif": after})
    return land


def cells(change, field="mapped"):
    return {(each["from"], each["to"]): each[field] for each in change["transitions"]}


@pytest.mark.parametrize("options", [{"tile_size": 16}, {"region_size": 200}])
def test_change_is_mapped_and_all_ground_is_accounted_for(api, tmp_path, options):
    land = two_years(api, tmp_path, **options)
    change = land.get("change")
    assert (change["before"], change["after"]) == ("2019", "2021")
    assert cells(change)["forest", "field"] == pytest.approx(64 * 48 * PIXEL, rel=0.03)
    assert cells(change)["forest", None] == pytest.approx(32 * 32 * PIXEL, rel=1e-4)
    assert change["compared"] + change["lacking"] == pytest.approx(BEFORE.size * PIXEL, rel=1e-4)
    backwards = land.get("change", before="2021", after="2019")
    assert cells(backwards)["field", "forest"] == cells(change)["forest", "field"]

    with rasterio.open(io.BytesIO(land.http.get(land.url("change.tif")).content)) as file:
        values, names = file.read(1), file.tags(1)
        assert (file.crs.to_epsg(), file.transform.c, file.count) == (32633, 500_000, 1)
    assert names[f"CLASS_{values[60, 40]}"] == "forest → field"
    assert names[f"CLASS_{values[150, 10]}"] == "forest → no data"
    table = csv.DictReader(io.StringIO(land.http.get(land.url("change.csv")).text))
    for row in list(table)[:-1]:
        counted = (values == int(row["value"])).sum() * PIXEL
        assert float(row["mapped_ha"]) == pytest.approx(counted, abs=0.01)

    paint(land, {"farm_2019.tif": BEFORE, "farm_2021.tif": BEFORE})
    assert cells(land.get("change"))["forest", "field"] < 0.1 * cells(change)["forest", "field"]


@pytest.mark.only_on("sqlite")
def test_a_sketch_reads_only_its_own_pixels(api, workspace, tmp_path, monkeypatch):
    land, read, steps = two_years(api, tmp_path, tile_size=16), PixelMap.read, []
    monkeypatch.setattr(PixelMap, "read", lambda *each: steps.append(each[2]) or read(*each))
    with workspace.read() as db:
        project_id = db.scalar(select(Project.id).filter_by(slug=land.slug))
    with snapshot(workspace, project_id, None) as now:
        change = ChangeMap(now, two_dates(now, None, None))
        for step in 2, 3, 7:
            x, y = pixels_of(Window(0, 0, change.grid.width, change.grid.height), step)
            assert np.array_equal(change.read(x, y), change.read(x, y, exact=False))
            assert steps[-4:] == [1, 1, step, step]


def test_the_audit_finds_change_that_the_maps_miss(api, workspace, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr("terralabel.app.quality.change.api.default_rng", lambda: rng)
    half = AFTER.copy()
    half[64:96, 16:64] = 0
    land = two_years(api, tmp_path, half, tile_size=16)
    ids = [each["id"] for each in land.get()["classes"]]
    assert land.get("change")["changed"]["estimate"] is None
    turn = land.post("change/answers", {})
    picture = Image.open(io.BytesIO(land.http.get(turn["items"][0]["image_url"]).content))
    assert picture.width > 1.5 * picture.height
    for _ in range(100):
        with workspace.read() as db:
            asked = db.get_one(ChangeQuestion, turn["items"][0]["id"])
        true = (AFTER if asked.is_later else BEFORE)[asked.y, asked.x]
        turn = land.post("change/answers", {"sample": asked.id, "class_id": ids[true]})
    change = land.get("change")
    changed, truth = change["changed"], 64 * 48 * PIXEL
    assert change["audited"] == 50
    assert changed["mapped"] == pytest.approx(truth / 2, rel=1e-3)
    assert truth / 4 < changed["low"] < truth < changed["high"] < 3 * truth
    assert sum(filter(None, cells(change, "estimate").values())) == pytest.approx(
        change["compared"]
    )
    backwards = land.get("change", before="2021", after="2019")
    assert cells(backwards, "estimate")["field", "forest"] == pytest.approx(
        cells(change, "estimate")["forest", "field"]
    )

    land.post("change/answers", {"sample": asked.id, "undo": True})
    assert land.get("change")["audited"] == 49
    land.post("change/answers", {"sample": asked.id})
    land.call("PATCH", f"scenes/{land.all('scenes')[0]['id']}", {"date": "2019-05"})
    change = land.get("change", before="2019")
    assert (change["before"], change["audited"], change["skipped"]) == ("2019-05", 49, 1)


def test_a_date_is_a_mosaic_across_zones(api, tmp_path):
    land, whole = api.new_project("land", CLASSES), np.zeros((160, 192), int)
    first = write_raster(tmp_path / "2019.tif", painted(whole))
    west = write_raster(tmp_path / "west_2021.tif", painted(whole, 1)[:, :112])
    east = write_raster(tmp_path / "east.tif", painted(whole + 1, 2)[:, 80:], 500_800, nodata=0)
    with rasterio.open(east) as file, WarpedVRT(file, crs="EPSG:32634") as warped:
        rasterio.shutil.copy(warped, east := tmp_path / "east_2021.tif", driver="GTiff")
    for file in first, west, east:
        land.upload({file.name: file.read_bytes()}, tile_size=16)
    for sample in (samples := land.all("samples", limit=1000)):
        sample["class"] = "water" if sample["name"].startswith("east") else "forest"
    land.send(*({"sample": each["id"], "class": each["class"]} for each in samples))
    found = cells(land.get("change"))
    assert found["forest", "forest"] == pytest.approx(112 * 160 * PIXEL, rel=1e-3)
    assert found["forest", "water"] + found["forest", None] == pytest.approx(
        80 * 160 * PIXEL, rel=1e-3
    )
    assert found["forest", None] < 0.05 * found["forest", "water"]


def test_dates_come_from_the_user_then_metadata_then_names(api, workspace, tmp_path):
    land = api.new_project("land", CLASSES)
    files = [later(tmp_path / "in", name) for name in ("a_2001.tif", "b_2002.tif", "c.tif")]
    with rasterio.open(files[1], "r+") as file:
        file.update_tags(DATE_ACQUIRED="2002-04-16")

    def imported(**options):
        body = {"path": str(tmp_path / "in"), "tile_size": 64, **options}
        return "\n".join(land.run("sources", body)["report"]["notes"])

    def dates():
        with workspace.read() as db:
            return list(db.scalars(select(Scene.date).order_by(Scene.name)))

    notes = imported()
    assert "“a_2001.tif”: Dated 2001, by its name." in notes
    assert "“b_2002.tif”: Dated 2002-04-16, by its metadata." in notes
    assert "“c.tif”: No date" in notes
    with workspace.write() as db:
        db.execute(update(Scene).values(date=None, date_origin=None))
    eventually(lambda: dates() == ["2001", "2002-04-16", None])

    scene = next(each["id"] for each in land.all("scenes") if each["name"] == "c.tif")
    refusal = land.call("PATCH", f"scenes/{scene}", {"date": "May"}, status=422)
    assert "is not a date" in refusal["detail"]
    land.call("PATCH", f"scenes/{scene}", {"date": "2002-05"})
    assert "Several dates fit" in land.get("change", 404, after="2002")["detail"]
    assert "Dated 2002-05, as set by hand" in imported(date="1999")
    assert dates() == ["1999", "1999", "2002-05"]


def test_the_command_writes_the_raster_and_prints_the_matrix(api, workspace, tmp_path):
    land = two_years(api, tmp_path, tile_size=16)
    url = workspace.settings.database_url.get_secret_value()

    def run(*arguments):
        words = ["change", land.slug, *map(str, arguments), "--workspace", str(workspace.root)]
        return CliRunner().invoke(cli, words, env={"TERRALABEL_DATABASE_URL": url})

    assert "forest → field" in run(2019, 2021, "--output", tmp_path / "change.tif").output
    with rasterio.open(tmp_path / "change.tif") as file:
        assert file.read(1)[60, 40] == 1 * 4 + 3
    assert json.loads(run(2019, 2021, "--json").stdout) == land.get("change")
    assert run(2019, 2020).exit_code == run(2019, 2019).exit_code == 1
