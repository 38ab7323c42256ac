import shutil

import numpy as np
import pytest

from terralabel.app.core.jobs.context import JobContext
from terralabel.app.quality.onnx_export import lessons
from tests.app.features.embeddings.test_automatic import choose, settled
from tests.app.quality.audit.test_asking import answer_audits
from tests.support import regions
from tests.support.client import eventually
from tests.support.images import CLASSES, collection, tile, write_folder
from tests.support.onnx_models import ExportedModel, export
from tests.support.rasters import noise, raster


def test_a_model_with_its_card(api):
    api.post("onnx", status=409)
    api.get("onnx", expect=404)
    api.post("classes", {"name": "never seen"}, status=201)
    api.teach(5)
    answer_audits(api, 10, lie=2)
    sources = "".join(f"{each['name']},{each['id'] % 4}\n" for each in api.all("samples"))
    api.call("PUT", "grouping/sheet", files={"files": ("drives.csv", f"name,group\n{sources}")})
    ids = {each["name"]: each["id"] for each in api.all("classes")}
    api.call("PATCH", f"classes/{ids['sand']}", {"name": "dünes"})

    model = export(api)
    assert model.classes == ["forest", "water", "dünes", "never seen"]
    for kind, name in zip(CLASSES, model.classes, strict=False):
        assert model.names(tile(kind, 99)) == model.names(tile(kind, 99).resize((640, 480))) == name
    probabilities, unfamiliar = model.run(tile("water", 98))
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)
    assert 0 < probabilities[3] < 0.1
    assert not unfamiliar
    assert model.run(tile("snow", 0))[1]

    card = model.card
    # Neither the ten audit samples nor the five that measure the agreement are taught.
    assert (card["taught"], card["agreement"]["count"], card["audit"]["count"]) == (45, 5, 10)
    assert card["audit"]["share"] == card["server_audit"] == pytest.approx(0.8)
    assert card["held_out_groups"] == {"share": 1, "count": 15, "interval": None}
    assert [each["agreement"] for each in card["alterations"]] == [1] * 9


@pytest.mark.only_on("sqlite")
def test_a_published_version_teaches_and_later_labels_do_not(api, workspace):
    api.teach()
    api.call("PUT", "published", {"model": (first := api.get()["model"])})
    api.label([each for each in api.all("samples") if each["name"].startswith("sand")], "water")
    later = api.run("trainings")["model"]
    published = api.wait(api.post("onnx", {"size": "small"}))
    assert export(api, size="small", model=later).names(tile("sand", 99)) == "water"
    model = ExportedModel(api.get("onnx", job=published["id"]).content)
    assert (model.card["model"], model.names(tile("sand", 99))) == (first, "sand")
    ids = {each["name"]: each["id"] for each in api.all("classes")}
    api.post("class-merges", {"source": ids["forest"], "into": ids["sand"]})
    merged = export(api, size="small")
    assert (merged.classes, merged.names(tile("forest", 99))) == (["water", "sand"], "sand")
    shutil.rmtree(workspace.cache / "onnx-1")
    assert "Export it again" in api.get("onnx", expect=404)["detail"]


@pytest.mark.only_on("sqlite")
def test_stored_features_serve_when_the_files_have_moved(api, tmp_path):
    moved, folder = api.new_project("moved"), write_folder(tmp_path / "in", collection(14))
    moved.run("sources", {"path": str(folder)})
    choose(moved, "auto")
    settled(moved)
    moved.teach()
    folder.rename(tmp_path / "elsewhere")
    model = export(moved)
    assert [model.names(tile(kind, 99)) for kind in CLASSES] == CLASSES
    assert (model.card["agreement"], model.card["unreadable"]) == (None, 4)
    failed = moved.wait(moved.post("onnx", {"size": "small"}), "failed")
    assert "cannot be read" in failed["error"]


@pytest.mark.only_on("sqlite")
def test_a_cancelled_export_leaves_no_file(api, workspace, monkeypatch):
    report = JobContext.report

    def cancel_while_testing(context, progress, message="", always=False):
        if message == "Testing the model" and not always:
            api.post(f"/jobs/{context.job_id}/cancel")
        report(context, progress, message, always=True)

    monkeypatch.setattr(JobContext, "report", cancel_while_testing)
    api.teach()
    api.wait(api.post("onnx", {"size": "small"}), "cancelled")
    api.get("onnx", expect=404)
    eventually(lambda: not any((workspace.cache / "onnx-1").iterdir()))


@pytest.mark.only_on("sqlite")
def test_what_cannot_be_exported_says_why(api, workspace):
    api.label(api.all("samples")[:2], "forest")
    api.run("trainings")
    assert "only one class" in api.wait(api.post("onnx"), "failed")["error"]
    workspace.settings = workspace.settings.model_copy(update={"small_backbone": "no/such"})
    assert "not on this machine" in api.wait(api.post("onnx", {"size": "small"}), "failed")["error"]
    for reason, files in {
        "rows of a table": {"plots.csv": b"a,b\n1,2\n3,5\n4,4\n"},
        "4 bands": {"chip.tif": raster(noise(4, 8, 8))},
    }.items():
        (other := api.new_project(reason)).upload(files)
        assert reason in other.post("onnx", status=409)["detail"]


@pytest.mark.parametrize("size", ["standard", "small"])
@pytest.mark.only_on("sqlite")
def test_a_region_project_gives_a_class_for_each_pixel(api, tmp_path, monkeypatch, size):
    monkeypatch.setattr(lessons, "CELLS", 300)
    land, truth = (
        api.new_project("land", regions.CLASSES),
        np.array(regions.CLASSES)[regions.ground()],
    )
    folder = regions.region_photos(tmp_path / "in", 6)
    land.run("sources", {"path": str(folder), "region_size": 200})
    land.wait(land.call("PUT", "mask", {"boxes": [[0, 0.9, 1, 1]]}))
    samples = land.all("samples")[::9]
    land.send(*({"sample": s["id"], "class": truth[*s["point"][::-1]]} for s in samples))
    land.run("trainings")
    items, ids = (
        land.post("audit/answers", {})["items"],
        {c["name"]: c["id"] for c in land.all("classes")},
    )
    for point in items[:3]:
        x, y = map(int, point["image_url"].split("/")[-3:-1])
        land.post("audit/answers", {"sample": point["id"], "class_id": ids[truth[y, x]]})

    model, image = export(land, size=size), regions.painted(regions.ground(), 9)
    assert (model.names(image) == truth)[:140].mean() > 0.95
    probabilities, unfamiliar = model.run(image.repeat(3, axis=0)[:, 1:].copy())
    assert (probabilities.shape, unfamiliar.shape) == ((480, 191, 3), (480, 191))
    np.testing.assert_allclose(probabilities[:420].sum(axis=2), 1, atol=1e-4)
    assert not probabilities[432:].any()
    assert model.run(np.zeros_like(image))[1].mean() > 0.5 > model.run(image)[1].mean()
    assert model.card["agreement"]["share"] > 0.9
    assert model.card["audit"]["count"] == len(items[:3]) > 0
