import csv
import io
import json
from collections import Counter
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import select
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.core.zip_stream import Member, zip_stream
from terralabel.app.exchange.exports.file_names import distinct_names
from terralabel.app.exchange.exports.images import exported_image
from terralabel.app.exchange.exports.splits import deal
from terralabel.app.labels.origin import DISPUTED
from terralabel.app.labels.tables import Label
from terralabel.app.pool.tables import Sample
from terralabel.app.readers.images.pictures import Radiometry
from terralabel.app.readers.kinds.contract import SampleFile
from terralabel.app.readers.kinds.image import ImageKind
from terralabel.app.readers.sheets.formulas import inert, inert_cells, original
from terralabel.app.readers.storage.places import digest_of, place_at
from tests.support.images import encoded, tile, true_class
from tests.support.renaming import rename


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


def training_set(api, **options):
    archive = ZipFile(io.BytesIO(api.get("export", format="imagefolder", **options).content))
    return archive, rows_of(archive.read("manifest.csv"))


def test_csv_and_json_lines_tell_people_from_the_model(api):
    assert {row["source"] for row in rows_of(api.get("export").content)} == {""}
    taught = {sample["name"] for sample in api.teach()}
    rows = rows_of(api.get("export", format="csv").content)
    lines = [json.loads(line) for line in api.get("export", format="jsonl").text.splitlines()]
    assert {row["name"] for row in rows if row["source"] == "human"} == taught
    assert [row["class"] for row in rows] == [true_class(row) for row in rows]
    assert Counter(row["source"] for row in rows) == {"human": 9, "model": 51}
    assert [{k: "" if v is None else str(v) for k, v in line.items()} for line in lines] == rows
    assert "Choose from: csv" in api.get("export", 422, format="pdf")["detail"]


@given(st.text("'=+-@;\t 1a"))
def test_no_cell_starts_a_formula_and_the_guard_comes_off_exactly(text):
    guarded = inert(text)
    assert original(guarded) == text
    for cell in guarded.split(";"):
        assert not cell.lstrip(" ").startswith(tuple("=+-@")) or cell[1:].isdigit()


@pytest.mark.parametrize(
    "cell", ["-1.5", "-1+2", "-1\n", "a;-1", "a;b", " =a", "'@a", "\ta", "", "a-1", -1, None]
)
def test_a_whole_row_is_guarded_as_its_cells_are(cell):
    guarded = inert(cell) if isinstance(cell, str) else cell
    assert inert_cells([cell, "-2", cell]) == [guarded, "-2", guarded]


def test_a_training_set_holds_human_labels_unless_predictions_are_asked_for(api):
    assert "no labels" in api.get("export", 409, format="imagefolder")["detail"]
    api.teach(10)
    archive, manifest = training_set(api)
    assert Counter((row["split"], row["source"]) for row in manifest) == {
        ("train", "human"): 24,
        ("val", "human"): 3,
        ("test", "human"): 3,
    }
    for row in manifest:
        kind, number = row["name"].removesuffix(".png").split("/")
        assert row["file"].startswith(f"{row['split']}/{kind}/")
        assert archive.read(row["file"]) == encoded(tile(kind, int(number)))
    guesses = [each for each in api.all("predictions") if each["source"] == "model"]
    least = sorted(each["confidence"] for each in guesses)[10]
    _, more = training_set(api, min_confidence=least)
    assert [row for row in more if row["source"] == "human"] == manifest
    assert {(row["name"], row["split"]) for row in more if row["source"] == "model"} == {
        (each["name"], "train") for each in guesses if each["confidence"] >= least
    }
    assert "add up to 100" in api.get("export", 422, format="imagefolder", split="80,10")["detail"]


def test_splits_keep_groups_and_identical_images_whole(api, workspace):
    drives = {
        s["name"]: f"{true_class(s)}/d{s['id'] % 6}/{s['id']}.png" for s in api.all("samples")
    }
    rename(workspace, drives)
    with workspace.write() as db:
        first, twin = db.scalars(select(Sample).order_by(Sample.id).limit(2))
        twin.content_id = first.content_id
    api.call("PUT", "grouping", {"by": "folder", "level": -1})
    api.teach(15)
    _, manifest = training_set(api, split="50,25,25", min_confidence=0)
    splits = {(row["name"].split("/")[1], row["split"]) for row in manifest if row["file"]}
    assert len(splits) == 6
    assert dict(splits)["d1"] == dict(splits)["d2"]
    assert set(dict(splits).values()) == {"train", "val", "test"}
    for row in manifest:
        held_out = dict(splits)[row["name"].split("/")[1]] != "train"
        assert bool(row["left_out"]) == (row["source"] == "model" and held_out)


@given(st.lists(st.integers(3, 60), min_size=1, max_size=4))
def test_every_class_is_dealt_near_its_shares_and_reaches_every_split(sizes):
    names = [str(name) for name, size in enumerate(sizes) for _ in range(size)]
    places = deal(list(enumerate(names)), [80, 10, 10])
    counts = Counter((name, places[unit]) for unit, name in enumerate(names))
    for name, size in enumerate(sizes):
        assert all(1 <= counts[str(name), split] <= size / 10 + 1 for split in (1, 2))


def test_a_disputed_label_is_not_trained_on(api, workspace):
    api.label(api.all("samples")[:2])
    with workspace.write() as db:
        db.scalars(select(Label)).first().how = DISPUTED
    assert sorted(bool(row["file"]) for row in training_set(api)[1]) == [False, True]


def test_any_class_or_file_name_stays_inside_its_own_folder(api, workspace):
    classes = ["../up", "CON", "a/b", "a:b", "A_B", "=1+1", "é" * 200, "."]
    odd = rename(workspace, {f"sand/{n}.png": f"../-{n}?{'x' * 300}.txt" for n in range(8)})
    for name, id_ in zip(classes, odd.values(), strict=True):
        api.post("classes", {"name": name})
        api.send({"sample": id_, "class": name})
    archive, manifest = training_set(api, split="100")
    paths = [row["file"].split("/") for row in manifest]
    assert len({folder.lower() for _, folder, _ in paths}) == 8
    assert all(part.strip(".") and len(part.encode()) < 130 for path in paths for part in path)
    assert {original(row["class"]) for row in manifest} == set(classes)
    assert b",=1+1" not in archive.read("manifest.csv") + api.get("export").content


@given(st.lists(st.text(max_size=5), unique=True, max_size=8))
def test_folder_names_never_collide(texts):
    assert len({name.casefold() for name in distinct_names(texts).values()}) == len(texts)


@pytest.mark.parametrize("kind", ["sideways", "deep"])
def test_images_come_out_upright_and_with_all_their_values(tmp_path, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    deep = Image.fromarray(np.arange(600, dtype=np.uint16).reshape(20, 30) * 100)
    data = encoded(tile("sand", 0), "JPEG", exif=exif) if kind == "sideways" else encoded(deep)
    (tmp_path / "x").write_bytes(data)
    file = SampleFile(ImageKind(), place_at(tmp_path), "x", digest_of(data))
    written = exported_image(file, Radiometry(3, 0, 60_000))
    shown = np.atleast_3d(Image.open(io.BytesIO(written.data)))
    if kind == "deep":
        assert np.allclose(shown[:, :, 0], np.asarray(deep) / 60_000 * 255, atol=0.51)
        assert np.array_equal(Image.open(io.BytesIO(written.bands)), deep)
    else:
        assert np.array_equal(shown, np.rot90(Image.open(io.BytesIO(data)), -1))


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_photograph_stays_a_jpeg_and_comes_out_upright(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(tile("sand", 0).resize((1200, 900)), "JPEG", exif=exif)
    (tmp_path / "x").write_bytes(data)
    file = SampleFile(ImageKind(), place_at(tmp_path), "x", digest_of(data))
    written = exported_image(file, Radiometry(3))
    shown = Image.open(io.BytesIO(written.data))
    assert (written.suffix, shown.format) == (".jpg", "JPEG")
    assert (written.data == data) == (orientation == 1)
    upright = np.rot90(Image.open(io.BytesIO(data)), -(orientation == 6))
    assert np.abs(np.asarray(shown, float) - upright).mean() < 1


def test_a_zip_is_sent_before_its_members_have_all_been_read():
    pieces = iter([bytes(2**20)] * 8)
    stream = zip_stream([Member("a", pieces)])
    first = next(stream)
    assert pieces.__length_hint__() >= 6
    assert ZipFile(io.BytesIO(first + b"".join(stream))).read("a") == bytes(2**23)


def test_label_studio_tasks_read_back_as_the_same_labels(api, workspace):
    api.teach()
    rename(workspace, {"sand/0.png": "a b/100%25 é#?.png"})
    tasks = api.get("export", format="label-studio")
    assert Counter((len(t["annotations"]), len(t["predictions"])) for t in tasks) == {
        (1, 0): 9,
        (0, 1): 51,
    }
    again = api.send_files("label-imports", {"t.json": json.dumps(tasks).encode()})
    assert (again["counts"]["same"], again["stored"]) == (9, 0)
    assert api.new_project("Empty").get("export", format="label-studio") == []


def test_the_command_writes_what_the_route_sends_and_a_refusal_keeps_the_old_file(api, workspace):
    def run(*options):
        words = ["export", "pool", "--output", output, "--workspace", workspace.root, *options]
        return CliRunner().invoke(cli, list(map(str, words)))

    output = workspace.root.parent / "out"
    run()
    assert run("--format", "imagefolder").exit_code == 1
    assert output.read_bytes() == api.get("export").content
