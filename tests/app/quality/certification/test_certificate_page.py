import io
import re
import shutil

import numpy as np
import pytest
import rasterio
from PIL import Image

from terralabel.app.quality.certification.pictures import _maps
from tests.app.quality.audit.test_asking import answer_audits
from tests.app.quality.certification.test_certifying import aim, another_class, check
from tests.app.quality.points import test_point_audit as points
from tests.support.images import true_class
from tests.support.recordings import COLOURS, ground, write_video

land, seeded_draws = points.land, points.seeded_draws


def page_of(api, path):
    response = api.http.get(f"/projects/{api.slug}/{path}")
    assert response.is_success, response.text
    return response.text.partition("<main")[2]


def certificate(api, number=1):
    """Its markup but for the notice of later changes, and its pictures by address."""
    text = page_of(api, f"finish/{number}")
    text = re.sub(r'<p class="notice" id="out-of-date">.*?</p>\n', "", text, flags=re.S)
    pictures = {url: api.http.get(url) for url in re.findall(r'<img[^>]* src="(.*?)"', text)}
    assert all(each.is_success for each in pictures.values())
    return text, {url: each.content for url, each in pictures.items()}


def recommended(api, query=""):
    return re.search(
        r'id="recommended".*?(?:href|action)="(.*?)"', page_of(api, f"export{query}"), re.S
    )[1]


def test_it_leads_accuracy_and_export_while_fresh_and_shows_what_was_frozen_ever_after(
    api, workspace
):
    api.teach()
    aim(api, 0.3)
    assert api.get("accuracy")["pool"] is None
    assert recommended(api).endswith("/pool/export?format=csv")
    api.post("certifications")
    check(api, 1, another_class, most=1)
    report = check(api, 1)
    assert (report["state"], len(report["findings"])) == ("passed", 1)
    for each in report["classes"]:
        assert each["estimate"]["value"] == pytest.approx(1 - each["wrong"] / each["draws"])
    accuracy, found = api.get("accuracy"), 1 - report["wrong"] / report["draws"]
    assert accuracy["certificate"]["number"] == 1
    assert [accuracy["pool"][key] for key in ("low", "value")] == pytest.approx([0.7, found])
    assert 'At least <span class="big">70%</span>' in page_of(api, "accuracy")
    assert recommended(api).endswith("/certifications/1/export?format=csv")
    assert recommended(api, "?filter=label%3Dsand").endswith("format=csv&amp;filter=label%3Dsand")

    _, pictures = before = certificate(api)
    assert len(pictures) >= 18
    assert all(Image.open(io.BytesIO(data)).size == (32, 32) for data in pictures.values())
    samples = api.all("samples")
    api.call("PATCH", "", {"name": "Other"})
    api.call("PATCH", "classes/1", {"name": "woods", "color": "#123456"})
    api.post("class-merges", {"source": 2, "into": 3})
    api.post("removals", {"samples": [s["id"] for s in samples if true_class(s) != "sand"]})
    assert certificate(api) == before
    assert "Out of date" in page_of(api, "finish/1")
    assert api.get("accuracy")["certificate"] is None
    assert "/certifications/" not in recommended(api)
    assert api.http.get("/projects/pool/finish/1/samples/999").status_code == 404

    shutil.rmtree(workspace.uploads)
    assert all(b"File moved" in data for data in certificate(api)[1].values())


def test_a_maps_certificate_shows_the_frozen_map(land, workspace):
    assert 'value="map-package"' in page_of(land, "export").partition("<details")[0]
    points.paint(land, workspace, 1, 0, 2)
    points.answer(land, 12)
    assert "right on the map" in page_of(land, "models")
    assert points.certify(land)["state"] == "passed"
    assert land.get("accuracy")["certificate"]["counts"] == "hectares"
    assert "of the ground is right" in page_of(land, "accuracy")
    assert recommended(land).endswith("/certifications/1/export?format=map-package")
    before = certificate(land)
    shown = np.array(Image.open(io.BytesIO(before[1]["/projects/land/finish/1/maps/0"])))
    with rasterio.open(io.BytesIO(points.certified(land).content)) as file:
        colours = file.colormap(1)
        assert (shown == np.array([colours[at] for at in range(4)])[file.read(1)]).all()
    points.paint(land, workspace, 2, 0, 48)
    land.post("removals", {"samples": [each["id"] for each in land.all("samples")[:20]]})
    _maps.slots.clear()
    assert certificate(land) == before


def test_models_are_scored_on_the_same_audit_answers(api):
    taught = api.teach(4)
    assert "not measured" in page_of(api, "models")
    answer_audits(api, 12)
    api.label([each for each in taught if true_class(each) == "water"], "sand")
    newest = api.run("trainings")["model"]
    figures = re.findall(
        r'"Version">(\d+).*?"Accuracy"><strong>(.*?)<', page_of(api, "models"), re.S
    )
    assert figures[0] == (str(newest), f"{api.get('accuracy')['model']['value']:.1%}")
    assert figures[0][1] != "100.0%" == figures[-1][1]


def test_a_drives_export_leads_with_the_onnx_model(api, tmp_path):
    drive = api.new_project("drive", ["a", "b"])
    pictures = [ground(kind, step) for kind in list(COLOURS)[:2] for step in range(3)]
    drive.upload({"a.mp4": write_video(tmp_path / "a.mp4", pictures, rate=1).read_bytes()})
    first, *_, last = drive.all("samples")
    drive.label([first], "a")
    drive.label([last], "b")
    drive.run("trainings")
    assert recommended(drive).endswith("/drive/export/onnx")
    assert "/drive/model-file" in page_of(drive, "export")
