import io
from zipfile import ZipFile

import numpy as np
from PIL import Image
from sqlalchemy import select

from terralabel.app.core.projects.tables import Project
from terralabel.app.learning.outside_files import PredictOptions, classify_files
from terralabel.app.portable.model import load_model
from tests.support.toys import plug_in

CLASSES = ["dark", "light"]


def slides(count, seed):
    """Dark and light by turns."""
    noise = np.random.default_rng(seed).integers(0, 60, (count, 32, 32, 3), np.uint8)
    noise[1::2] += 180
    return noise


def reel(pictures):
    np.save(file := io.BytesIO(), pictures)
    return file.getvalue()


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def test_a_new_kind_is_one_file_and_one_line(api, workspace, monkeypatch, tmp_path):
    plug_in(monkeypatch, "SAMPLE_KINDS", "tests.app.readers.kinds.toy_kind:KIND")
    api, pool = api.new_project("reels", CLASSES), slides(12, seed=0)
    result = api.upload({"a.reel": reel(pool), "cut.reel": b"no stack"})
    assert (result["added"], [each["name"] for each in result["rejections"]]) == (12, ["cut.reel"])

    samples = {int(each["name"].removeprefix("a.reel#")): each for each in api.all("samples")}
    assert (pixels(api.get(f"samples/{samples[7]['id']}/image").content) == pool[7]).all()

    for at in range(6):
        api.label([samples[at]], CLASSES[at % 2])
    api.run("trainings")
    predicted = {each["name"]: each["class"] for each in api.all("predictions")}
    assert predicted == {f"a.reel#{at}": CLASSES[at % 2] for at in range(12)}

    (new := tmp_path / "b.reel").write_bytes(reel(slides(4, seed=1)))
    (model := tmp_path / "model.npz").write_bytes(api.get("model-file").content)
    with workspace.read() as db:
        project = db.scalars(select(Project).filter_by(slug="reels")).one()
    with new.open("rb") as sent:
        by_server = list(
            classify_files(workspace, project, [("b.reel", sent)], PredictOptions(), print)
        )
    for answers in by_server, load_model(model).predict(new):
        expected = [(f"b.reel#{at}", CLASSES[at % 2]) for at in range(4)]
        assert [(each.name, each.class_name) for each in answers] == expected

    exported = ZipFile(io.BytesIO(api.get("export", format="imagefolder").content))
    [path] = [name for name in exported.namelist() if f"/light/{samples[3]['id']}_" in name]
    assert (pixels(exported.read(path)) == pool[3]).all()
