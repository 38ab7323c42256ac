import csv
import io
import json
from zipfile import ZipFile

import numpy as np
import pytest
import tifffile
from PIL import Image
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.errors import Problem
from terralabel.app.learning.header import VERSION
from terralabel.app.portable.model import load_model
from tests.support.client import Api, eventually
from tests.support.images import collection, encoded, tile, write_folder, zipped
from tests.support.rasters import noise, raster


def download(api, tmp_path):
    (path := tmp_path / "model.npz").write_bytes(api.get("model-file").content)
    return path


def served(api, files, **params):
    return api.send_files("predict", files, params=params)["items"]


def run(*words):
    return CliRunner().invoke(cli, list(map(str, words)))


def predicted(model, source):
    lines = run("predict", model, source, "--json").stdout.splitlines()
    return [{k: v for k, v in json.loads(line).items() if k != "source"} for line in lines]


def restored(api):
    archive = {"a.zip": api.get("archive").content}
    return Api(api.http, api.send_files("/restorations", archive)["slug"])


@pytest.mark.parametrize("classifier", ["graph-forest", "svm"])
def test_the_file_gives_the_servers_answers_for_a_folder_and_a_frame(api, tmp_path, classifier):
    assert "no model yet" in api.get("model-file", 409)["detail"]
    api.teach()
    api.run("trainings", {"classifier": classifier})
    _, water, sand = api.all("classes")
    api.post("class-merges", {"source": sand["id"], "into": water["id"]})
    number = max(v["number"] for v in api.all("models") if v["classifier"] == classifier)
    api.call("PUT", "published", {"model": number})
    large = tile("forest", 5, side=600)
    files = dict(sorted({**collection(2, first=50), "x.png": encoded(large)}.items()))
    path, wanted = download(api, tmp_path), served(api, files)
    assert predicted(path, write_folder(tmp_path / "new", files)) == wanted
    assert served(restored(api), files) == wanted
    frame = load_model(path).predict_frame(np.asarray(large))
    assert frame.class_name == wanted[-1]["class"]
    assert frame.probabilities == pytest.approx(wanted[-1]["probabilities"], abs=2e-6)


def test_a_scene_is_cut_by_the_model_file_exported_as_tiles_and_archived(api, tmp_path):
    bands = noise(4, 32, 64)
    bands[3, :, 32:] += 5000
    # The sidecar alone says that the first column has no data.
    bands[:, :, 0] = 7
    (scene := tmp_path / "scene.tif").write_bytes(raster(bands))
    marks = "".join(
        f'<PAMRasterBand band="{n}"><NoDataValue>7</NoDataValue></PAMRasterBand>' for n in "1234"
    )
    (tmp_path / "scene.tif.aux.xml").write_text(f"<PAMDataset>{marks}</PAMDataset>")
    land = api.new_project("Land", ["dry", "wet"])
    land.run("sources", {"path": str(scene), "tile_size": 16})
    for sample in land.all("samples"):
        land.label([sample], "wet" if sample["name"][10:12] in ("32", "48") else "dry")
    land.run("trainings")
    (alone := tmp_path / "alone.tif").write_bytes(scene.read_bytes())
    wanted = served(land, {alone.name: alone.read_bytes()})
    assert len(wanted) == 8
    assert predicted(download(land, tmp_path), alone) == wanted

    copy = restored(land)
    scene.unlink()
    files = ZipFile(io.BytesIO(copy.get("export", format="imagefolder").content))
    manifest = list(csv.DictReader(io.StringIO(files.read("manifest.csv").decode())))
    assert [row["left_out"] for row in manifest] == [""] * 8
    row = next(row for row in manifest if row["name"] == "scene.tif#32,16")
    assert Image.open(files.open(row["file"])).mode == "RGB"
    values = tifffile.imread(io.BytesIO(files.read(row["bands"])))
    assert np.array_equal(values, bands[:, 16:, 32:48].transpose(1, 2, 0))


def test_a_table_is_predicted_by_the_model_file_and_archived_with_its_images(api, tmp_path):
    lines = [f"r{n},{n % 2 * 5 + n / 50},{n / 7},{'ab'[n % 2]},i/{n % 3}.png" for n in range(24)]
    files = {f"i/{n}.png": encoded(tile("sand", n)) for n in range(3)}
    files["t.csv"] = "\n".join(["id,slope,grip,class,image", *lines]).encode()
    table = write_folder(tmp_path / "table", files) / "t.csv"
    rows = api.new_project("Rows", [])
    rows.run("sources", {"path": str(table)})
    rows.send_files("label-imports", {"t.csv": files["t.csv"]})
    rows.run("trainings")
    wanted = served(rows, {"t.csv": files["t.csv"]})
    assert [each["class"] for each in wanted] == ["a", "b"] * 12
    assert predicted(download(rows, tmp_path), table) == wanted
    copy = restored(rows)
    images = ZipFile(io.BytesIO(copy.get("export", format="imagefolder").content))
    assert sum(name.endswith(".png") for name in images.namelist()) == 24


def test_bad_sources_and_bad_model_files_are_named(api, workspace, tmp_path):
    api.teach()
    path = tmp_path / "m.npz"
    run("export-model", "pool", "--output", path, "--workspace", workspace.root)
    folder = write_folder(tmp_path / "new", {"=a.png": encoded(tile("sand", 99)), "b.png": b"no"})
    result = run("predict", path, folder)
    assert result.stdout.splitlines()[1].startswith("'=a.png,sand,model,")
    assert "Left out 'b.png'" in result.stderr
    model = load_model(path)
    with pytest.raises(Problem, match=r"“b\.png” cannot be classified"):
        list(model.predict(folder))
    with pytest.raises(Problem, match="5-band"):
        model.predict_frame(np.ones((32, 32, 5), np.uint16))
    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    np.save(pickled := io.BytesIO(), np.array([{}]), allow_pickle=True)
    newer = json.dumps({**json.loads(files["model.json"]), "version": VERSION + 1})
    for data, cause in [
        (path.read_bytes()[:-50], "damaged"),
        (zipped({**files, "model.classes.npy": pickled.getvalue()}), "allow_pickle"),
        (zipped({**files, "model.json": newer}), "newer terralabel"),
    ]:
        path.write_bytes(data)
        with pytest.raises(Problem, match=cause):
            load_model(path)


@pytest.mark.parametrize("classifier", ["graph-forest", "svm"])
def test_a_table_with_own_embeddings_classifies_new_rows(api, tmp_path, classifier):
    names = [f"{kind}/{n}" for kind in ("forest", "water") for n in range(10)]
    rows = [f"{name},{at // 10 + at / 100},{at % 3}" for at, name in enumerate(names)]
    table = api.new_project("rows")
    table.upload({"rows.csv": "\n".join(["id,height,slope", *rows]).encode()})
    own = "".join(f"{name},{at // 10},{1 - at // 10}\n" for at, name in enumerate(names))
    table.wait(table.send_files("embeddings/imports", {"own.csv": own.encode()}, 202))
    table.teach(each=5)
    table.run("promotions", {"classifier": classifier})
    new = {"new.csv": b"id,height,slope\na,0.05,1\nb,1.17,1\n"}
    wanted = served(table, new)
    assert [each["class"] for each in wanted] == ["forest", "water"]
    assert predicted(download(table, tmp_path), write_folder(tmp_path / "new", new)) == wanted
    assert table.upload(new)["added"] == 2
    eventually(lambda: len(table.all("predictions")) == 22)
    assert "rows of a table" in table.post("embeddings", {}, status=422)["detail"]


def test_an_output_is_what_its_name_says_or_is_refused(api, workspace, tmp_path):
    api.teach()
    model, source = download(api, tmp_path), write_folder(tmp_path / "new", collection(1))
    export = ["export-model", "pool", "--workspace", workspace.root]
    for name, words in {
        "x.TIF": ["predict", model, source],
        "x.csv": ["predict", model, source, "--json"],
        "x.pt": export,
    }.items():
        refusal = "draws no map" if name == "x.TIF" else "This writes a"
        assert refusal in str(run(*words, "--output", tmp_path / name).exception)
        assert not (tmp_path / name).exists()
    for name, start in {"x.jsonl": '{"name"', "x.txt": "name,class"}.items():
        run("predict", model, source, "--output", tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
