import json

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.labels.tables import LabelEvent
from tests.support.forms import agree
from tests.support.images import collection
from tests.support.renaming import rename

TWO = {"forest/1.png": "forest", "water/2.png": "water"}


def send(api, text, name="labels.csv", status=None, **fields):
    data = text if isinstance(text, str) else json.dumps(text)
    return api.send_files("label-imports", {name: data.encode()}, status, **fields)


def counts(preview):
    return {outcome: count for outcome, count in preview["counts"].items() if count}


def sample(api, name):
    return next(each for each in api.all("samples") if each["name"] == name)


def task(image, *choices, question="choice", **annotation):
    result = [{"type": "choices", "from_name": question, "value": {"choices": list(choices)}}]
    return {"id": 1, "data": {"image": image}, "annotations": [{"result": result, **annotation}]}


def test_the_preview_sorts_every_row_and_stores_nothing(api):
    api.label([sample(api, "sand/0.png"), sample(api, "sand/1.png")])
    before = api.labels()
    preview = send(
        api,
        "name,class\nforest/1.png,Forest\nforest/2.png,moss\nsand/0.png,sand\nsand/1.png,water\n"
        "water/1.png,water\nwater/1.png,sand\nlava/1.png,lava\n3.png,sand\nwater/4.png,\n"
        "water/5.png,NaN\n",
        preview="true",
    )
    assert list(preview["counts"].values()) == [2, 1, 1, 1, 1, 1]
    assert preview["examples"]["conflicting"] == [
        {"name": "sand/1.png", "where": "line 5", "classes": ["water"], "current": "sand"}
    ]
    assert [(c["class"], c["new"]) for c in preview["classes"]] == [
        ("forest", False),
        ("moss", True),
    ]
    assert preview["passed_over"] == {"without a class": 2}
    assert (api.labels(), len(api.all("classes")), api.all("label-imports")) == (before, 3, [])


def test_a_second_import_doubles_nothing_and_undo_restores_what_was_replaced(api):
    api.label([sample(api, "sand/1.png")])
    text = "name,class\nsand/1.png,water\nforest/1.png,moss\nforest/2.png,moss\n"
    assert send(api, text)["stored"] == 2
    assert api.labels()["sand/1.png"] == "sand"
    assert send(api, text, overwrite="true")["stored"] == 1
    assert api.labels()["sand/1.png"] == "water"
    assert counts(send(api, text, overwrite="true")) == {"same": 3}
    api.label([sample(api, "forest/2.png")])
    imports = api.all("label-imports")
    assert [(i["origin"], i["labels"]) for i in imports] == [("labels.csv", 1), ("labels.csv", 2)]
    for each in [*imports, imports[0]]:
        api.post(f"label-imports/{each['id']}/undo")
    assert api.labels() == {"sand/1.png": "sand", "forest/2.png": "forest"}
    assert all(each["undone"] for each in api.all("label-imports"))
    assert send(api, text)["stored"] == 1


def test_folder_names_label_the_pool_and_both_kinds_of_folder_import_undo(api):
    assert api.post("label-imports/folders", {"preview": True})["to_store"] == 60
    assert api.post("label-imports/folders", {})["stored"] == 60
    api.upload(collection(2, ["snow"]), labels_from_folders="true")
    assert all(name.startswith(label) for name, label in api.labels().items())
    snow, folders = api.all("label-imports")
    api.post(f"label-imports/{snow['id']}/undo")
    assert (snow["labels"], folders["labels"], len(api.labels())) == (2, 60, 60)


def test_every_shape_of_label_studio_gives_the_same_labels(api):
    one, two = "/data/local-files/?d=home/me/forest/1.png", "/data/local-files/?d=water%2F2.png"
    guessed = {"data": {"image": "sand/1.png"}, "predictions": task("", "sand")["annotations"]}
    full = [task(one, "forest"), task(two, "water"), task("sand/2.png", "x", was_cancelled=True)]
    flat = [
        {"image": one, "id": 1, "choice": "forest", "annotator": 1, "label": "metadata"},
        {"image": two, "id": 2, "choice": {"choices": ["water"]}, "annotator": 1},
        {"image": "sand/1.png", "id": 3},
    ]
    table = (
        "annotation_id,annotator,cover,created_at,id,image,lead_time,updated_at\n"
        f'1,1,forest,,1,{one},2.0,\n2,1,"{{""choices"": [""water""]}}",,2,{two},1.5,\n'
    )
    for name, text in [("a.json", [*full, guessed]), ("b.JSON", flat), ("c.csv", table)]:
        done = send(api, text, name)
        assert api.labels() == TWO, name
        api.post(f"label-imports/{done['id']}/undo")


def test_names_are_found_as_other_tools_spell_them(api, workspace):
    names = ["trip/cafe\u0301 (1).png", "a/only.png", "b/IMG_7.PNG", "c/stem.png", "1.png"]
    rename(workspace, {f"sand/{number}.png": name for number, name in enumerate(names)})
    written = [
        "/data/upload/3/0a1b2c3d-caf%C3%A9_1.png",
        "C:\\photos\\a\\only.png",
        "https://example.org/b/img_7.png?signed=1",
        "stem",
        "/data/upload/3/0a1b2c3d-1.png",
        "b/only.png",
    ]
    done = send(api, "File Name;Label\n" + "".join(f"{name};sand\n" for name in written))
    assert counts(done) == {"new": 4, "ambiguous": 1, "unknown": 1}
    assert set(api.labels()) == set(names[:4])


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_our_own_export_brings_back_human_labels_and_never_predictions(api, workspace, kind):
    api.teach()
    odd = rename(workspace, {"sand/7.png": "=odd.png", "sand/8.png": "'+x;-y.png"})
    api.post("classes", {"name": "@snow, deep"})
    api.send(*({"sample": id_, "class": "@snow, deep"} for id_ in odd.values()))
    api.send({"sample": sample(api, "sand/9.png")["id"], "unusable": True})
    labels, exported = api.labels(), api.get("export", format=kind).content
    with workspace.read() as db:
        keys = db.scalars(select(LabelEvent.key)).all()
    api.send(*({"undo": key} for key in keys))
    assert api.labels() == {}
    done = api.send_files("label-imports", {f"pool.{kind}": exported})
    assert api.labels() == labels
    assert (done["stored"], done["passed_over"]) == (12, {"predicted by a model": 48})


def test_unclear_files_are_refused_with_their_cause(api):
    for name, text, cause in [
        (
            "a.csv",
            "photo,class\nlava/x.png,forest\n",
            "Choose the name column from: photo, class",
        ),
        ("a.csv", "name,class,label\nforest/1.png,a,b\n", "several columns that may hold"),
        ("a.csv", "name,class\nforest/1.png,moss\nforest/2.png,Moss\n", "one class or two"),
        ("a.csv", "name,class\nforest/1.png,mo\0ss\n", "line 2"),
        ("a.json", '[\n{"image": }', "line 2: this is not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", [{"data": {}, "annotations": [3]}], "task 1"),
        ("a.json", [task("a", "x"), task("b", "y", question="blur")], "from: blur, choice"),
        ("a.json", [{"image": "a", "label": [{"x": 1}]}], "regions"),
        ("a.pdf", "x", "not a kind of label file"),
    ]:
        assert cause in send(api, text, name, 422)["detail"]
    assert "preveiw" in send(api, "name,class\nforest/1.png,a\n", status=422, preveiw="1")["detail"]
    assert api.labels() == {}
    send(api, "photo,a,b\nforest/1.png,x,forest\n", name_column="Photo", class_column="b")
    assert api.labels() == {"forest/1.png": "forest"}


def test_the_commands_preview_store_and_undo(api, workspace, tmp_path):
    def run(*words):
        return CliRunner().invoke(cli, [*map(str, words), "--workspace", workspace.root]).output

    (file := tmp_path / "l.csv").write_text("id,label\nforest/1.png,forest\nwater/2.png,water\nx,y")
    assert "line 4: x: y" in run("import-labels", "pool", file, "--preview")
    assert api.labels() == {}
    assert "--undo 1" in run("import-labels", "pool", file)
    assert api.labels() == TWO
    assert "l.csv (undone)" in run("label-imports", "pool", "--undo", 1)
    assert api.labels() == {}


def test_the_page_previews_then_stores_then_undoes(api, page, assert_accessible):
    api.label([sample(api, "water/2.png")], "sand")
    page.goto("/projects/pool/import-labels")
    data = b"name,class\nforest/1.png,forest\nwater/2.png,water\n<b>x</b>,sand\n"
    page.set_input_files("[name=files]", {"name": "l.csv", "mimeType": "text/csv", "buffer": data})
    page.get_by_text("naming no sample in the pool").click()
    assert page.get_by_text("<b>x</b>").is_visible()
    assert_accessible(page)
    page.check("#overwrite")
    page.get_by_role("button", name="Store 2 labels").click()
    page.wait_for_selector("#imports")
    assert api.labels() == TWO
    page.get_by_role("button", name="Undo").click()
    agree(page)
    page.get_by_text("Undone").wait_for()
    assert api.labels() == {"water/2.png": "sand"}
