"""Undoing merges, deleting classes, and names."""

import io
import json
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from terralabel.app.core.projects.tables import LabelClass
from tests.app.core.projects.test_classes import ids
from tests.support.forms import agree


def merge(api, source, into, status=None):
    api.post("class-merges", {"source": source, "into": into}, status=status)


def test_each_merge_of_a_chain_is_undone_alone(idle_api):
    api, old, samples = idle_api, ids(idle_api), idle_api.all("samples")
    api.label(samples[:-1])
    labels, classes = api.labels(), api.all("classes")
    merge(api, old["sand"], old["water"])
    merge(api, old["water"], old["forest"])
    api.label(samples[-1:], "forest")
    since = {samples[-1]["name"]: "forest"}
    api.post(f"class-merges/{old['water']}/undo")
    assert api.labels() == {n: c.replace("sand", "water") for n, c in labels.items()} | since
    api.post(f"class-merges/{old['sand']}/undo")
    assert (api.labels(), api.all("classes")) == (labels | since, classes)
    api.post(f"class-merges/{old['sand']}/undo", status=404)


def test_a_class_comes_back_beside_one_that_took_its_name_and_key(idle_api):
    api, old = idle_api, ids(idle_api)
    merge(api, old["sand"], old["water"])
    api.call("PATCH", f"classes/{old['water']}", {"name": "Sand", "key": "3"})
    back = api.post(f"class-merges/{old['sand']}/undo")
    assert (back["name"], back["key"]) == ("sand (2)", "2")


def test_a_stale_page_cannot_change_the_class_that_took_in_another(idle_api):
    api, old = idle_api, ids(idle_api)
    merge(api, old["sand"], old["water"])
    before = api.all("classes")
    refusal = api.call("PATCH", f"classes/{old['sand']}", {"name": "dune"}, status=409)
    assert "“sand” is now “water”" in refusal["detail"]
    api.call("DELETE", f"classes/{old['sand']}", status=409)
    merge(api, old["sand"], old["forest"], 409)
    merge(api, old["forest"], old["sand"], 409)
    assert api.all("classes") == before


def test_only_a_class_without_labels_is_deleted_and_an_uncovered_label_brings_it_back(idle_api):
    api, sand = idle_api, ids(idle_api)["sand"]
    api.send({"sample": 1, "class": "sand"})
    api.call("DELETE", f"classes/{sand}", status=409)
    api.send({"sample": 1, "class": "water", "key": "correction"})
    api.call("DELETE", f"classes/{sand}", status=204)
    assert list(ids(api)) == ["forest", "water"]
    api.send({"sample": 2, "class_id": sand}, status=422)
    api.send({"undo": "correction"})
    assert ids(api)["sand"] == sand
    assert list(api.labels().values()) == ["sand"]


def test_an_old_version_gives_out_no_deleted_class(api):
    moss = api.post("classes", {"name": "moss"})["id"]
    taught = api.teach()
    sandy = [each for each in taught if each["name"].startswith("sand")]
    api.label(sandy, "moss")
    api.call("PUT", "published", {"model": api.run("trainings")["model"]})
    guessed = [p["name"] for p in api.all("predictions") if p["class"] == "moss"]
    assert len(guessed) > len(sandy)
    api.run("refinements")
    api.label(sandy, "sand")
    api.call("DELETE", f"classes/{moss}")
    image = api.call("GET", "samples/1/image").content
    model = ZipFile(io.BytesIO(api.get("model-file").content))
    outputs = [
        api.all("predictions"),
        api.all("samples"),
        api.take(60),
        api.get("export", format="csv").text,
        api.send_files("predict", {"new.png": image}),
        [model.read(name).decode() for name in model.namelist() if name.endswith(".json")],
        api.all("likely-wrong"),
        api.all("suspects"),
        api.run("refinements"),
    ]
    assert ["moss" in json.dumps(each) for each in outputs] == [False] * len(outputs)
    left = {p["name"] for p in api.all("predictions") if p["name"] in guessed and p["class"]}
    assert left == {each["name"] for each in sandy}


@pytest.mark.parametrize("name", ["two\nlines", "a\tb", "\x1b[31mred", "a\x85b", "a\u2028b"])
def test_a_name_holds_no_control_character(idle_api, name):
    idle_api.post("classes", {"name": name}, status=422)
    idle_api.call("PATCH", "classes/1", {"name": name}, status=422)
    idle_api.post("/projects", {"name": "other", "classes": [name]}, status=422)


def test_names_that_an_earlier_release_took_still_work(idle_api, workspace):
    api, names = idle_api, ["forest", "Forest", "sa\x07nd"]
    with workspace.write() as db:
        for id_, name in enumerate(names, 1):
            db.execute(update(LabelClass).filter_by(id=id_).values(name=name))
    for id_, name in enumerate(names, 1):
        api.send({"sample": id_, "class": name})
        api.call("PATCH", f"classes/{id_}", {"name": name, "color": "#112233"})
    api.send({"sample": 4, "class": "FOREST"}, status=422)
    exported = {"labels.csv": api.get("export", format="csv").content}
    assert api.send_files("label-imports", exported)["counts"]["same"] == 3
    assert list(ids(api)) == names


def test_the_page_deletes_undoes_a_merge_and_saves_only_what_was_edited(
    api, page, assert_accessible
):
    old = ids(api)
    merge(api, old["sand"], old["water"])
    page.goto("/projects/pool/classes")
    assert_accessible(page)
    page.get_by_role("button", name="Undo the merge of sand").click()
    page.get_by_role("button", name="Delete sand").click()
    agree(page)
    expect(page.get_by_role("form", name="Class sand")).to_have_count(0)
    api.call("PATCH", f"classes/{old['forest']}", {"name": "woods"})
    row = page.get_by_role("form", name="Class forest")
    row.get_by_label("Key").fill("w")
    row.get_by_role("button", name="Save").click()
    expect(page.get_by_role("form", name="Class woods").get_by_label("Key")).to_have_value("w")
    assert list(ids(api)) == ["woods", "water"]
