import io
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

from terralabel.app.errors import Problem
from terralabel.app.exchange.mask import tasks
from terralabel.app.portable.model import load_model
from terralabel.app.readers.images.masks import FILL, hidden, masked
from tests.support.images import collection
from tests.support.recordings import ground, write_video

CLASSES = ["grass", "sand"]
BONNET, CLOCK = [0, 0.5, 1, 1], [0, 0, 0.25, 0.25]


def over_bonnet(kind, step, bonnet):
    return np.vstack([ground(kind, step)[:48], bonnet[:48]])


def test_boxes_along_an_edge_crop_and_others_are_filled():
    values = np.arange(1000).reshape(10, 100, 1)
    # The first box spans an edge only once the second is cropped off.
    boxes = [[0.9, 0, 1, 0.7], [0, 0.7, 1, 1], [0.1, 0.2, 0.2, 0.4]]
    expected = values[:7, :90].copy()
    expected[2:4, 10:20] = FILL
    assert (masked(values, boxes) == expected).all()
    assert hidden(boxes, 10, 100).sum() == 70 + 300 + 20


def test_a_later_mask_keeps_labels_and_reaches_copies_features_and_predictions(api, tmp_path):
    api = api.new_project("masked", CLASSES)
    # The vehicle stands for the last three seconds, while reflections move on its bonnet.
    steps = [(CLASSES[at % 2], 20 * at) for at in (*range(10), 9, 9, 9)]
    frames = [over_bonnet(*each, ground("gravel", 9 * at)) for at, each in enumerate(steps)]
    api.run("sources", {"path": str(write_video(tmp_path / "a.mp4", frames, rate=1))})
    samples = {each["name"]: each for each in api.all("samples")}
    labels = {f"a.mp4#t={t}": steps[t][0] for t in (0, 1, 2, 3, 11)}
    for name, class_name in labels.items():
        api.label([samples[name]], class_name)
    assert len(samples) == 13

    result = api.wait(api.call("PUT", "mask", {"boxes": [BONNET, CLOCK]}, status=202))["result"]
    assert (result["removed"], api.labels()) == (2, labels)
    assert api.get("mask")["boxes"] == [BONNET, CLOCK]

    (path := tmp_path / "model.npz").write_bytes(api.get("model-file").content)
    model, other = load_model(path), over_bonnet("grass", 80, ground("sand", 0))
    other[:24, :32] = 255
    assert model.predict_frame(other) == model.predict_frame(frames[4])
    # The pool's own features were made again: else its frames would now be strangers to it.
    answers = list(model.predict(tmp_path / "a.mp4"))[:10]
    assert [(a.class_name, a.unfamiliar) for a in answers] == [(s[0], False) for s in steps[:10]]

    (tmp_path / "a.mp4").unlink()
    refused = api.wait(api.call("PUT", "mask", {"boxes": []}, status=202), "failed")
    assert "The mask is unchanged, since “a.mp4”" in refused["error"]
    assert api.get("mask")["boxes"] == [BONNET, CLOCK]


@pytest.mark.only_on("sqlite")
def test_a_version_from_before_the_mask_keeps_its_predictions_and_reads_no_picture(api):
    def uses(number):
        yield "POST", "predict", {"params": {"model": number}, "files": [("files", picture)]}
        yield "GET", "model-file", {"params": {"model": number}}
        yield "PUT", "published", {"json": {"model": number}}

    picture = next(iter(collection(1).items()))
    api.teach()
    old = api.get("models")["items"][0]["number"]
    api.call("PUT", "published", {"model": old})
    api.call("PUT", "mask", {"boxes": [BONNET]}, status=409)
    api.call("PUT", "published", {"model": None})
    before = api.all("predictions", model=old)
    api.wait(api.call("PUT", "mask", {"boxes": [BONNET]}, status=202))

    for method, path, options in *uses(old), ("POST", "onnx", {"json": {"model": old}}):
        refusal = api.call(method, path, status=409, **options)["detail"]
        assert f"version {old} learned before the mask was changed" in refusal
    assert api.all("predictions", model=old) == before
    assert f'id="publish-{old}"' not in api.http.get("/projects/pool/models").text
    new = api.get("models")["items"][0]["number"]
    for method, path, options in uses(new):
        api.call(method, path, status=200, **options)
    # It replaced no version, so a rollback cannot reach the old one.
    api.run("rollbacks")
    assert not any(each["published"] for each in api.all("models"))


@pytest.mark.only_on("sqlite")
def test_no_version_reads_pictures_until_a_mask_has_been_applied_to_the_end(api, monkeypatch):
    def stop(*_, **__):
        raise Problem("The disk is full.")

    api.teach()
    with monkeypatch.context() as patch:
        patch.setattr(tasks, "describe_missing", stop)
        api.wait(api.call("PUT", "mask", {"boxes": [BONNET]}, status=202), "failed")
    api.upload(collection(1, first=100))
    api.run("trainings")
    assert "Mask page" in api.get("model-file", 409)["detail"]
    api.wait(api.call("PUT", "mask", {"boxes": [BONNET]}, status=202))
    api.get("model-file", 200)


@pytest.mark.only_on("sqlite")
def test_frames_are_cut_into_regions_outside_the_mask(api, tmp_path):
    api = api.new_project("cut", CLASSES)
    frames = [np.hstack([ground(kind, 30 * at, (64, 96)) for kind in CLASSES]) for at in range(3)]
    video = {"path": str(write_video(tmp_path / "a.mp4", frames, rate=1))}
    result = api.run("sources", video | {"regions": True, "region_size": 200, "every": 1})
    assert result["report"]["pool"] == [
        "3 frames of “a.mp4” (3 s), one every 1 s, cut into regions that follow their edges."
    ]
    assert api.run("sources", video)["known"] == result["added"]
    second = [each for each in api.all("samples") if each["name"].startswith("a.mp4#t=1#")]
    points = [(each, *map(int, each["name"].rpartition("#")[2].split(","))) for each in second]
    for side, class_name in enumerate(CLASSES):
        api.label([each for each, x, y in points if y < 30 and x // 64 == side], class_name)
    labels = api.labels()

    api.wait(api.call("PUT", "mask", {"boxes": [BONNET]}, status=202))
    api.run("sources", video | {"every": 3})
    assert api.labels() == labels
    api.run("trainings")
    masks = ZipFile(io.BytesIO(api.get("export", format="masks").content))
    names = [name for name in masks.namelist() if name.endswith(".png")]
    assert len(names) == 2
    classes = np.asarray(Image.open(masks.open(names[0])))
    grass, sand, none = classes[20, 20], classes[20, 100], classes[90, 20]
    assert len({grass, sand, none}) == 3
    assert (classes[48:] == none).all()
    assert np.mean(classes[:48] == np.repeat([grass, sand], 64)) > 0.95

    (path := tmp_path / "model.npz").write_bytes(api.get("model-file").content)
    answers = {each.name: each.class_name for each in load_model(path).predict(video["path"])}
    assert set(answers) == {s["name"] for s in api.all("samples") if "#t=0#" in s["name"]}


@pytest.mark.only_on("sqlite")
def test_wrong_masks_are_refused(idle_api):
    for boxes in [[0, 0, 2, 1]], [[0.5, 0, 0.4, 1]], [[0, 0, 1]], [[0, 0, 1, 1]]:
        assert "picture" in idle_api.call("PUT", "mask", {"boxes": boxes}, status=422)["detail"]
