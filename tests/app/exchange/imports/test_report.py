import pytest

from terralabel.app.exchange.imports.folder_classes import folder_classes
from terralabel.app.exchange.imports.tallies import Tally
from tests.support.images import collection, encoded, tile, write_folder, zipped


def png(seed):
    return encoded(tile("snow", seed))


def test_the_preview_and_the_result_say_the_same_and_list_every_file(api, tmp_path):
    files = collection(2) | {"notes.txt": b"hi", ".DS_Store": b"x", ".git/config": b"x"}
    body = {"path": str(write_folder(tmp_path / "trip", files)), "nodata": 0}
    fresh = api.new_project("trip", [])
    preview = fresh.post("sources/preview", body)
    assert fresh.get()["counts"]["samples"] == 0
    assert preview["offers"] == ["labels_from_folders"]
    result = fresh.run("sources", body)
    report = result["report"]
    assert report == preview["report"]
    assert report["pool"] == ["6 images."]
    assert "forest (2), sand (2), water (2)" in report["classes"][0]
    assert report["ignored_options"][0].startswith("`nodata`")
    shown = fresh.http.get("/projects/trip/import").text
    assert "only if you ask.</dd>" in shown
    assert "<dd>“Nodata”: there is" in shown
    assert len(report["left_out"]) == 3
    assert (result["rejected"], result["skipped"]) == (1, 2)
    assert [each["name"] for each in fresh.all("skipped-files")] == [".DS_Store", ".git/"]


def test_a_tally_is_short_and_counts_everything():
    tally = Tally()
    for number in range(1000):
        tally.add(["it is empty", f"reason {number}"], f"{number}.png")
    lines = tally.lines()
    assert lines[0] == "“0.png”, “1.png”, “2.png” and 997 more: it is empty."
    assert lines[20:] == ["981 more, for other reasons."]


def test_an_ambiguous_table_stops_the_import_before_any_image_is_stored(api, tmp_path):
    files = {"a.png": png(0), "b.png": png(1), "t.csv": "file,site\na.png,Orléans".encode("cp1252")}
    body, fresh = {"path": str(write_folder(tmp_path / "old", files))}, api.new_project("old")
    assert fresh.post("sources/preview", body)["question"]["option"] == "encoding"
    with pytest.raises(AssertionError, match="`encoding`"):
        fresh.run("sources", body)
    assert fresh.all("samples") == []
    fresh.run("sources", body | {"encoding": "cp1252"})
    assert [sample["fields"] for sample in fresh.all("samples")] == [{"site": "Orléans"}, {}]


@pytest.mark.parametrize(
    ("names", "known", "expected"),
    [
        ("a/x/1 a/y/2 b/x/3 4", "", "a a b -"),
        ("train/a/1 val/b/x/2 test/3", "", "a b -"),
        ("set/train/train/a/1 set/train/train/b/2 set/test/test/a/3", "", "a b a"),
        ("all/a/1 all/b/2 all/cover", "", "a b -"),
        ("car/1 train/2", "", "car train"),
        ("train/1 test/2", "", "- -"),
        ("a/train/1 b/test/2", "", "a b"),
        ("a/1", "", "a"),
        ("a/x/1 a/y/2", "A", "a a"),
        ("north/a/1 south/b/2", "a b", "a b"),
        ("1 2", "", "- -"),
    ],
)
def test_class_folders(names, known, expected):
    [classes] = folder_classes({("folder", "photos", False): names.split()}, known.split()).values()
    assert [name or "-" for name in classes] == expected.split()


def test_an_uploaded_class_folder_keeps_its_name(api):
    fresh = api.new_project("dropped", [])
    fresh.upload({"1.png": png(0)}, folder="forest", labels_from_folders="true")
    [sample] = fresh.all("samples")
    assert (sample["source_name"], sample["name"], sample["label"]) == ("forest", "1.png", "forest")


def test_a_corrected_upload_updates_its_files_and_clears_their_rejections(api):
    fresh, files = api.new_project("mended"), {"a.png": png(0), "b.png": png(1), "c.png": b""}
    fresh.upload({"set.zip": zipped(files)})
    result = fresh.upload({"set.zip": zipped(files | {"b.png": png(2), "c.png": png(3)})})
    assert (result["known"], result["changed"], result["added"]) == (1, 1, 1)
    assert (len(fresh.all("samples")), fresh.all("rejections")) == (3, [])


def test_namesakes_from_another_camera_replace_nothing_unasked(api):
    fresh = api.new_project("cameras")
    fresh.upload({"1.png": png(0), "2.png": b""}, folder="north")
    fresh.upload({"1.png": png(1), "2.png": png(2)}, folder="south")
    assert len(fresh.all("rejections")) == 1
    result = fresh.upload({"1.png": png(3)}, folder="south")
    assert result["added"] == 1
    assert "`replace`" in result["report"]["notes"][0]
    assert fresh.upload({"1.png": png(4)}, folder="north", replace="true")["changed"] == 1
