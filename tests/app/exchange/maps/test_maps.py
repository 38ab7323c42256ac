import io
import json
from zipfile import ZipFile

import numpy as np
import pytest
import rasterio
from affine import Affine
from PIL import Image
from rasterio.warp import transform
from sqlalchemy import select, update
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.tables import Label
from terralabel.app.learning.pool_state import PoolState
from terralabel.app.pool.tables import Content, Sample
from terralabel.app.quality.areas.estimates import likeness
from terralabel.app.quality.random_sample import in_audit_order
from tests.app.exchange.maps.scenes import ROTATED, corner_of, label_truly, shore
from tests.support.rasters import UTM, raster

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
HECTARES = 0.01 / 0.9996**2
WET, DRY = (90 * 64 - 400) * HECTARES, 90 * 86 * HECTARES


@pytest.fixture
def land(api):
    return api.new_project("land", ["wet", "dry"])


def run(workspace, *words):
    result = CliRunner().invoke(cli, [*map(str, words), "--workspace", str(workspace.root)])
    assert result.exit_code == 0, result.exception
    return result.stdout


def test_a_rotated_scene_goes_out_as_maps_that_line_up_and_comes_back_as_labels(land, workspace):
    land.upload({"shore.tif": raster(shore(), transform=ROTATED, nodata=0)}, tile_size=16)
    samples = land.all("samples")
    label_truly(land, samples[::5])
    land.send({"sample": samples[1]["id"], "unusable": True})
    land.run("trainings")
    answers = {each["name"]: each for each in land.all("predictions")}

    expected = np.zeros((2, 90, 150))
    for answer in answers.values():
        if answer["class"]:
            x, y = corner_of(answer)
            percent = 100 if answer["source"] == "human" else min(99, 100 * answer["confidence"])
            value = 1 + ["wet", "dry"].index(answer["class"]), percent
            expected[:, y : y + 16, x : x + 16] = np.reshape(value, (2, 1, 1))
    expected[:, :20, :20] = 0
    data = land.get("export", format="geotiff").content
    with rasterio.open(io.BytesIO(data)) as file:
        assert (file.crs, file.transform, file.nodata) == (UTM["crs"], ROTATED, 0)
        assert (file.read(1) == expected[0]).all()
        assert (file.count, file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"]) == (1, "COG")
        colours = ["#" + bytes(file.colormap(1)[n][:3]).hex() for n in (1, 2)]
        assert colours == [each["color"] for each in land.all("classes")]
        assert file.tags(1) == {"CLASS_1": "wet", "CLASS_2": "dry"}
    run(workspace, "class-map", "land", "--output", path := workspace.root / "map.tif")
    assert path.read_bytes() == data
    run(workspace, "class-map", "land", "--confidence", "--output", path)
    assert path.read_bytes() == land.get("export", format="geotiff", confidence=True).content
    with rasterio.open(path) as file:
        assert np.abs(file.read(1) - expected[1]).max() <= 0.51

    exported = json.dumps(land.get("export", format="geojson"))
    features = {each["properties"]["name"]: each for each in json.loads(exported)["features"]}
    assert len(features) == len(samples) == 59
    assert all(features[name]["properties"]["class"] == a["class"] for name, a in answers.items())
    ring = np.array(features["shore.tif#144,80"]["geometry"]["coordinates"][0])
    corners = np.array(~ROTATED @ np.array(transform("EPSG:4326", UTM["crs"], *ring.T)))
    assert [*corners.min(1), *corners.max(1)] == pytest.approx([144, 80, 150, 90], abs=1e-3)

    preview = land.send_files("label-imports", {"map.json": exported}, preview=True)
    assert (preview["counts"]["same"], sum(preview["counts"].values())) == (13, 13)
    assert preview["passed_over"] == {"predicted by a model": 46}


def test_the_audit_corrects_the_areas_of_a_wrong_map(land, workspace):
    land.upload({"shore.tif": raster(shore(), nodata=0)}, tile_size=8)
    with workspace.read() as db:
        project = db.scalar(select(Project).filter_by(slug="land"))
        parts = in_audit_order(
            project, select(Sample.id, Sample.name, Content.digest).join(Content)
        )
        order = [row._asdict() for part in parts for row in db.execute(part)]
    assert land.get("areas")["unclassified"] == pytest.approx(WET + DRY, rel=1e-6)
    # The first model is taught that everything is wet. Later ones need both classes, and the order
    # is random: nine tiles would all be dry once in a hundred runs.
    land.label(taught := order[-20:], "wet")
    land.run("trainings")
    label_truly(land, taught)
    assert [row["estimate"] for row in land.get("areas", model=1)["classes"]] == [None, None]

    label_truly(land, order[:100])
    with workspace.write() as db:
        audited = select(Sample.content_id).where(Sample.id.in_(s["id"] for s in order[:100]))
        db.execute(update(Label).where(Label.content_id.in_(audited)).values(held_out=True))
    areas = json.loads(run(workspace, "areas", "land", "--json", "--model", 1))
    assert areas == land.get("areas", model=1)
    wet, dry = areas["classes"]
    land.run("trainings")
    for text in run(workspace, "areas", "land"), land.http.get("/projects/land/map/areas").text:
        assert "131.1" in text
        assert "–" not in text
    assert areas["audited"] == 100
    assert dry["mapped"] == dry["labeled"] < 0.7 * DRY
    # The audit's order is random, so this allows five standard errors.
    assert abs(dry["estimate"] - DRY) < 2.5 * dry["margin"] < 0.4 * DRY
    assert wet["estimate"] + dry["estimate"] == pytest.approx(WET + DRY, rel=1e-6)

    label_truly(land, order[100 : -len(taught)])
    for row, truth in zip(land.get("areas")["classes"], (WET, DRY), strict=True):
        assert [row["low"], row["high"]] == pytest.approx([truth] * 2, rel=1e-6)


def test_several_scenes_share_ground_and_points_and_one_may_have_no_place(land, api):
    shifted = UTM["transform"] @ Affine.translation(100, 0)
    land.upload({"a.tif": raster(shore(), nodata=0)}, tile_size=16)
    plain = raster(shore(seed=2), crs=None, transform=None)
    land.upload({"b.tif": raster(shore(seed=1), transform=shifted), "c.tif": plain}, tile_size=16)
    areas = land.get("areas")
    assert areas["total"] == pytest.approx((250 * 90 - 400) * HECTARES, rel=1e-6)
    assert areas["left_out"] == ["c.tif"]
    features = land.get("export", format="geojson")["features"]
    assert sum(f["properties"]["hectares"] or 0 for f in features) == pytest.approx(areas["total"])

    def point(x, y, name):
        (east,), (north,) = transform(UTM["crs"], "EPSG:4326", *zip(UTM["transform"] @ (x, y)))
        geometry = {"type": "Point", "coordinates": [east, north]}
        return {"type": "Feature", "geometry": geometry, "properties": {"cover": name}}

    points = [point(149, 89, "dry"), point(2, 2, "wet"), point(-1, 50, "wet"), point(30, 30, None)]
    files = {"points.geojson": json.dumps({"type": "FeatureCollection", "features": points})}
    refusal = land.send_files("label-imports", files, status=422)
    assert "Choose the class column from: cover" in refusal["detail"]
    passed_over = land.send_files("label-imports", files, class_column="cover")["passed_over"]
    assert list(passed_over.values()) == [1, 1, 1]
    assert land.labels() == {"a.tif#144,80": "dry", "b.tif#48,80": "dry"}
    assert "no scene" in api.send_files("label-imports", files, status=422)["detail"]

    land.run("trainings")
    scenes = {scene["name"]: scene for scene in land.all("scenes", limit=2)}
    assert scenes["a.tif"]["north"] == pytest.approx(0, abs=0.1)
    assert (scenes["c.tif"]["crs"], scenes["c.tif"]["centre"]) == (None, None)
    with ZipFile(io.BytesIO(land.get("export", format="geotiffs").content)) as archive:
        maps = {name[0]: archive.read(name) for name in archive.namelist()}
    assert maps["b"] == land.get(f"scenes/{scenes['b.tif']['id']}/classes.tif").content
    with rasterio.open(io.BytesIO(maps["c"])) as file:
        assert (file.crs, file.shape, file.transform.is_identity) == (None, (90, 150), True)

    path = f"scenes/{scenes['a.tif']['id']}"
    image = np.asarray(Image.open(io.BytesIO(land.get(f"{path}/image/0/0/0").content)))
    assert (image[:90, :150, :3] == np.moveaxis(shore(), 0, 2)).all()
    assert np.count_nonzero(image[:, :, 3]) == 90 * 150 - 400
    for part in "tiles", "image/0/0/0", "classes.tif":
        api.get(f"{path}/{part}", 404)


def test_audit_tiles_unlike_the_unlabeled_rest_weigh_nothing():
    confidence = np.r_[np.linspace(0.4, 0.5, 8), np.linspace(0.9, 1, 8), np.full(50, 0.95)]
    known = PoolState(None, np.ones(66, int), confidence, None, 1, 66)
    weights = likeness(known, np.arange(16), np.arange(16, 66))
    assert (weights[:8].sum(), weights[8:].sum()) == pytest.approx((0, 1))


def test_the_map_draws_the_version_that_its_downloads_and_areas_have(land):
    land.upload({"shore.tif": raster(shore(), nodata=0)}, tile_size=16)
    samples, scene = land.all("samples"), f"scenes/{land.all('scenes')[0]['id']}"
    label_truly(land, samples[::7])
    first = land.run("trainings")["model"]
    land.label(samples[::7][1:], "wet")
    land.label(samples[:1], "dry")
    land.run("trainings")
    ids, seen, tag = [each["id"] for each in land.all("classes")], [], ""
    for published in first, None:
        land.call("PUT", "published", {"model": published})
        tiles = land.call("GET", f"{scene}/tiles", headers={"If-None-Match": tag})
        tag, drawn = tiles.headers["ETag"], np.frombuffer(tiles.content, "<i4", 60, 240)
        assert tiles.headers.get("Published-Model") == (published and str(published))
        with rasterio.open(io.BytesIO(land.get(f"{scene}/classes.tif").content)) as file:
            saved = np.take([0, *ids], file.read(1)[8::16, 5::16])
        assert (saved[1:] == drawn.reshape(6, 10)[1:]).all()
        assert (land.get("areas")["model"] == first) == bool(published)
        seen.append(drawn.tolist())
    assert seen[0] != seen[1]
