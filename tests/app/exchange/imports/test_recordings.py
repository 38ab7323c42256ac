import io
import shutil
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from PIL import Image
from sqlalchemy import select

from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.miniatures import stills_folder
from terralabel.app.pool.recordings import frames_of, recordings_of
from terralabel.app.portable.model import load_model
from tests.support.client import eventually
from tests.support.recordings import ground, raw_image, write_bag, write_video

CLASSES = ["grass", "sand"]


def drive(start=0):
    """Four seconds of grass, then four of sand. The vehicle stands from 1 s to 3 s."""
    steps = [*range(10), *[10] * 21, *range(11, 60)]
    return [ground(CLASSES[at >= 40], start + step) for at, step in enumerate(steps)]


def samples_by_name(api):
    return {each["name"]: each for each in api.all("samples")}


def shown(api, sample):
    return np.asarray(Image.open(io.BytesIO(api.get(f"samples/{sample['id']}/image").content)), int)


def stretches(workspace, slug, name):
    with workspace.read() as db:
        project = db.scalars(select(Project).filter_by(slug=slug)).one()
        [recording] = [each for each in recordings_of(db, project) if each.name == name]
        return [frame[:2] for frame in frames_of(db, recording)]


def test_a_folder_of_drives_from_import_to_model_file(api, workspace, tmp_path):
    api, folder = api.new_project("drives", CLASSES), tmp_path / "card"
    write_video(folder / "a.mp4", drive())
    whole = write_video(folder / "b.mkv", drive(100)).read_bytes()
    (folder / "b.mkv").write_bytes(whole[: len(whole) * 4 // 5])
    (folder / "lost.mp4").write_bytes((folder / "a.mp4").read_bytes()[:5000])
    Image.fromarray(ground("sand", 300)).save(folder / "photo.jpg")

    first = api.run("sources", {"path": str(folder)})
    samples, report = samples_by_name(api), first["report"]
    assert {name for name in samples if name[0] == "a"} == {
        f"a.mp4#t={t}" for t in (0, 1, 4, 5, 6, 7)
    }
    assert {"photo.jpg", "b.mkv#t=4"} <= samples.keys()
    assert first["same_view"] == 4
    assert "Passed over: 4 frames" in report["pool"][-1]
    assert "“b.mkv”: It is cut off after" in report["notes"][0]
    assert "its index is missing" in first["rejections"][0]["reason"]
    assert stretches(workspace, "drives", "a.mp4")[:3] == [(0, 1), (1, 4), (4, 5)]
    assert [group["name"] for group in api.all("groups")] == ["a.mp4", "b.mkv"]
    assert np.abs(shown(api, samples["a.mp4#t=5"]) - drive()[50]).mean() < 6

    again = api.run("sources", {"path": str(folder)})
    assert (again["added"], again["known"], again["report"]) == (0, first["added"], report)

    labels = {"a.mp4#t=0": "grass", "a.mp4#t=1": "grass", "a.mp4#t=5": "sand", "a.mp4#t=6": "sand"}
    for name, class_name in labels.items():
        api.label([samples[name]], class_name)
    folder = folder.rename(tmp_path / "moved")
    assert api.run("sources", {"path": str(folder)})["added"] == 0
    api.run("sources", {"path": str(folder), "every": 2})
    assert api.labels() == labels
    assert stretches(workspace, "drives", "a.mp4") == [
        (0, 1),
        (1, 2),
        (2, 4),
        (4, 5),
        (5, 6),
        (6, 8),
    ]

    before = shown(api, samples["a.mp4#t=5"])
    with workspace.read() as db:
        stills = stills_folder(workspace, db.scalar(select(Project.id).filter_by(slug="drives")))
    shutil.rmtree(stills)
    assert (shown(api, samples["a.mp4#t=5"]) == before).all()
    eventually(lambda: len(list(stills.glob("*.jpg"))) == len(samples_by_name(api)) - 1)

    exported = ZipFile(io.BytesIO(api.get("export", format="imagefolder", split="100").content))
    [path] = [name for name in exported.namelist() if f"/{samples['a.mp4#t=5']['id']}_" in name]
    assert "/sand/" in path
    assert (np.asarray(Image.open(exported.open(path))) == before).all()

    api.run("trainings")
    (model := tmp_path / "model.npz").write_bytes(api.get("model-file").content)
    answers = load_model(model).predict(folder / "a.mp4")
    expected = [(f"a.mp4#t={t}", CLASSES[t >= 4]) for t in range(8)]
    assert [(each.name, each.class_name) for each in answers] == expected

    restored = api.send_files("/restorations", {"a.zip": api.get("archive").content})
    api.slug = restored["slug"]
    assert api.labels() == labels
    assert (shown(api, samples_by_name(api)["a.mp4#t=5"]) == before).all()
    assert stretches(workspace, api.slug, "a.mp4")[0] == (0, 1)


def test_uploads_and_zips_of_videos_and_bags(api, tmp_path):
    api, images = api.new_project("sent", CLASSES), [raw_image(each) for each in drive()]
    bag = write_bag(tmp_path / "run", {"/front": images, "/rear": images[::-1]})
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.write(write_video(tmp_path / "a.mov", drive()), "a.mov")
    files = {f"run/{file.name}": file.read_bytes() for file in bag.iterdir()}

    asked = api.send_files("uploads", files)["question"]
    assert asked["option"] == "topic"
    assert "/front, /rear" in asked["reason"]
    assert "--topic" in api.wait(api.send_files("imports", files, 202), "failed")["error"]

    result = api.upload(files | {"day.zip": packed.getvalue()}, topic="rear", every="4")
    assert (result["rejected"], result["skipped"]) == (0, 1)
    samples = samples_by_name(api)
    assert samples.keys() == {"a.mov#t=0", "a.mov#t=4", "run/run.db3#t=0", "run/run.db3#t=4"}
    assert np.abs(shown(api, samples["run/run.db3#t=0"]) - drive()[-1]).mean() < 4
