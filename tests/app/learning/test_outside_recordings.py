import csv
import io
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.learning.inference import Classified
from terralabel.app.learning.outside_recordings import informed
from terralabel.app.portable.model import load_model, time_ranges
from tests.support.images import tile
from tests.support.recordings import write_video

DRIVE = ["forest"] * 20 + ["sand"] * 30 + ["water"] * 10


def answer(name, sand):
    probabilities = {"grass": round(0.9 - sand, 6), "sand": sand, "unseen": 0.1}
    best = max(probabilities, key=probabilities.get)
    return Classified(name, best, probabilities[best], probabilities, False, 1)


def test_only_whole_frames_of_one_file_inform_each_other():
    shares = [0.1] * 10 + [0.5] + [0.1] * 9 + [0.8] * 20
    frames = [answer(f"a.mp4#t={at}", share) for at, share in enumerate(shares)]
    others = [answer("a.mp4#t=40#3,4", 0.5), answer("b.png", 0.5), answer("a.mp4#t=3", 0.5)]
    told = list(informed(frames + others))
    assert (frames[10].class_name, told[10].class_name) == ("sand", "grass")
    assert {each.probabilities["unseen"] for each in told} == {0.1}
    assert told[40:] == others
    ranges = [
        (each.start, each.end, each.class_name) for each in time_ranges(told[:42] + frames[:1])
    ]
    assert ranges == [(0, 20, "grass"), (20, 40, "sand"), (0, 0, "grass")]


@pytest.mark.only_on("sqlite")
def test_rest_the_command_and_python_read_a_video_alike(api, tmp_path):
    api.teach()
    (model := tmp_path / "model.npz").write_bytes(api.get("model-file").content)
    pictures = [np.asarray(tile(kind, at)) for at, kind in enumerate(DRIVE)]
    video = write_video(tmp_path / "drive.mkv", pictures, gop=10)

    def command(*words):
        return CliRunner().invoke(cli, ["predict", str(model), *map(str, words)])

    served = api.send_files("predict", {video.name: video.read_bytes()}, every="0.5")
    assert [each["name"] for each in served["items"][:2]] == ["drive.mkv#t=0", "drive.mkv#t=0.5"]
    assert [each["class"] for each in served["items"]] == DRIVE[::5]
    wanted = [(0, 2, "forest"), (2, 5, "sand"), (5, 6, "water")]
    assert [(r["start"], r["end"], r["class"]) for r in served["ranges"]] == wanted
    assert served["warnings"] == []
    lines = command(video, "--every", 0.5, "--ranges", "--json").stdout.splitlines()
    assert list(map(json.loads, lines)) == [r | {"source": "model"} for r in served["ranges"]]
    rows = csv.DictReader(io.StringIO(command(video, "--ranges").stdout))
    assert [(float(r["start"]), float(r["end"]), r["class"]) for r in rows] == wanted
    found = load_model(model).predict(video, every=0.5)
    assert [each.confidence for each in found] == [each["confidence"] for each in served["items"]]

    (cut := tmp_path / "cut.mkv").write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    served = api.send_files("predict", {cut.name: cut.read_bytes()})
    assert 0 < len(served["items"]) < 6
    assert "cut off" in served["warnings"][0]
    assert "cut off" in command(cut).stderr
    with pytest.warns(UserWarning, match="cut off"):
        assert len(list(load_model(model).predict(cut))) == len(served["items"])

    for every in "soon", "0", "nan":
        refused = api.send_files("predict", {cut.name: cut.read_bytes()}, 422, every=every)
        assert "every takes" in refused["detail"]
    assert "no.mp4" in api.send_files("predict", {"no.mp4": b"words"}, 422)["detail"]
