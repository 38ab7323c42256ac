import numpy as np
import pytest
from typer.testing import CliRunner

from terralabel.app.cli import cli
from tests.support.client import Api
from tests.support.images import collection, write_folder
from tests.support.rasters import noise, raster


@pytest.fixture
def two(api, tmp_path):
    """Two sources of six images, with four of the southern ones labeled."""
    api = api.new_project("Two")
    for first, name in (0, "north"), (10, "south"):
        folder = write_folder(tmp_path / name, collection(3, ["forest", "water"], first))
        api.run("sources", {"path": str(folder)})
    api.label(of(api, "south")[1:5])
    api.label(of(api, "north")[2:4])
    return api


def of(api, source):
    return [each for each in api.all("samples") if each["source_name"] == source]


def state(api):
    return [(each["id"], each["name"], each["label"]) for each in api.all("samples")]


def plotted(api):
    data = api.get("layout/points").content
    return set(np.frombuffer(data, "<i4", len(data) // 17).tolist())


def test_a_removed_source_is_gone_from_everything_until_it_is_put_back(two, tmp_path):
    before, north = state(two), {each["id"] for each in of(two, "north")}
    two.run("layouts"), two.run("clusterings")
    preview = two.post("removals/preview", {"source": "south"})
    assert (preview["samples"], preview["labels"], state(two)) == (6, 4, before)

    removal = two.post("removals", {"source": "south"}, status=201)
    assert two.run("trainings")["labels"] == 2
    assert {each["sample"] for each in two.all("predictions")} == plotted(two) == north
    assert {each["id"] for each in two.take(50)} < north
    assert two.all("clusters")[0]["size"] == 6
    assert "south" not in two.get("export", format="csv").text
    again = two.run("sources", {"path": str(tmp_path / "south")})
    assert (again["added"], again["removed"], of(two, "south")) == (0, 6, [])
    two.post("removals", {"source": "south"}, status=404)

    assert two.post(f"removals/{removal['id']}/undo") == {"samples": 6, "labels": 4}
    assert (state(two), two.all("removals"), len(plotted(two))) == (before, [], 12)
    assert two.run("trainings")["labels"] == 6
    two.post(f"removals/{removal['id']}/undo", status=404)


def test_removed_samples_stay_out_when_their_folder_moves(two, tmp_path):
    sample = of(two, "south")[1]
    removal = two.post("removals", {"samples": [sample["id"]]})
    moved = (tmp_path / "south").rename(tmp_path / "moved")
    assert two.run("sources", {"path": str(moved)})["removed"] == 1
    assert len(state(two)) == 11
    two.post(f"removals/{removal['id']}/undo")
    assert two.http.get(sample["image_url"]).is_success


def test_a_label_stays_with_an_identical_sample(two, tmp_path):
    copy = write_folder(tmp_path / "copy", collection(3, ["forest", "water"], 10))
    two.run("sources", {"path": str(copy)})
    assert two.post("removals", {"source": "south"})["labels"] == 0
    assert two.run("trainings")["labels"] == 6


def test_a_list_goes_on_past_a_removed_cursor(two):
    before, page = state(two), two.get("samples", limit=3)
    two.post("removals", {"samples": [page["items"][-1]["id"]]})
    for only in {}, {"name": "png"}:
        rest = two.get("samples", cursor=page["next"], **only)["items"]
        assert [each["id"] for each in rest] == [id_ for id_, *_ in before[3:]]


def test_nothing_is_removed_on_an_unclear_request(api, two):
    before, foreign = state(two), api.all("samples")[0]["id"]
    two.post("removals", {"samples": [before[0][0], foreign]}, status=404)
    two.post("removals", {"samples": [before[0][0]], "source": "north"}, status=422)
    assert state(two) == before


def test_an_archive_keeps_the_way_back(two):
    before = [each[1:] for each in state(two)]
    two.post("removals", {"source": "south"})
    slug = two.send_files("/restorations", {"two.zip": two.get("archive").content})["slug"]
    copy = Api(two.http, slug, two.headers)
    assert len(state(copy)) == 6
    copy.post(f"removals/{copy.all('removals')[0]['id']}/undo")
    assert [each[1:] for each in state(copy)] == before
    assert copy.http.get(of(copy, "south")[0]["image_url"]).is_success


def test_the_command_counts_and_asks_first(two, workspace):
    def run(*words, answer=""):
        words = [words[0], two.slug, *words[1:], "--workspace", str(workspace.root)]
        return CliRunner().invoke(cli, words, input=answer).output

    assert "6 samples and 4 labels" in run("remove", "--source", "south", answer="n\n")
    assert len(state(two)) == 12
    number = run("remove", "--source", "south", "--yes").split()[-1]
    assert "the source “south”" in run("removals")
    assert "Put back 6 samples and 4 labels" in run("removals", "--undo", number)


def test_the_pages_remove_and_put_back(two, page, assert_accessible):
    before = state(two)
    two.post("removals", {"samples": [sample["id"] for sample in two.all("samples")[:2]]})
    page.goto(f"/projects/{two.slug}/sources")
    page.get_by_role("link", name="Remove south").click()
    page.get_by_text("4 labels").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="Remove", exact=True).click()
    removals = page.get_by_role("listitem")
    removals.filter(has_text="The source “south”").wait_for()
    assert_accessible(page)
    assert len(state(two)) == 4
    for row in "The source", "and 1 more":
        removals.filter(has_text=row).get_by_role("button").click()
        removals.filter(has_text=row).wait_for(state="detached")
    assert state(two) == before


def test_a_removed_scene_survives_an_import_and_leaves_the_map(api, tmp_path):
    api = api.new_project("Scenes")
    files = {f"{name}.tif": raster(noise(3, 64, 64, seed)) for seed, name in enumerate("xy")}
    source = {"path": str(write_folder(tmp_path / "scenes", files)), "tile_size": 32}
    api.run("sources", source)
    removal = api.post("removals", {"scene": "x.tif"})
    assert (removal["samples"], api.run("sources", source)["removed"]) == (4, 4)
    assert [scene["name"] for scene in api.all("scenes")] == ["y.tif"]
    api.post(f"removals/{removal['id']}/undo")
    assert (len(api.all("scenes")), len(state(api))) == (2, 8)
