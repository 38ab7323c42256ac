import io

import pytest

from terralabel.app.core.projects.actions import find_project
from terralabel.app.features.tables import IndexRecord
from terralabel.app.learning import batch_versions, stored_models
from terralabel.app.learning.outside_files import PredictOptions, classify_files
from tests.support.client import eventually
from tests.support.images import CLASSES, collection, true_class


def serving(api):
    (number,) = {prediction["model"] for prediction in api.all("predictions")}
    return next(version for version in api.all("models") if version["number"] == number)


def test_a_version_answers_alike_when_refitted(api):
    taught = {sample["name"] for sample in api.teach(each=5)}
    files = {name: data for name, data in collection(each=8).items() if name not in taught}
    for name in "block-forest", "rslpp", "refined-svm":
        result = api.run("promotions", {"classifier": name})
        version = serving(api)
        assert result == {"model": version["number"], "labels": 15}
        assert (version["classifier"], version["samples"]) == (name, 60)
        stored = {prediction["name"]: prediction for prediction in api.all("predictions")}
        assert sum(each["class"] == true_class(each) for each in stored.values()) > 45, name
        for answer in api.send_files("predict", files)["items"]:
            assert answer["class"] == stored[answer["name"]]["class"], name
            assert answer["confidence"] == pytest.approx(
                stored[answer["name"]]["confidence"], abs=1e-3
            )


def test_a_promoted_classifier_serves_until_it_is_rolled_back(api):
    api.teach()
    first = api.run("promotions", {"classifier": "block-forest"})["model"]
    api.run("promotions", {"classifier": "rslpp"})
    api.label(api.take(3))
    api.run("trainings")
    assert (serving(api)["classifier"], serving(api)["labels"]) == ("rslpp", 9)

    api.upload(collection(each=2, first=50))
    eventually(lambda: len(api.all("predictions")) == 66)
    api.run("rollbacks")
    assert serving(api)["number"] == first
    eventually(lambda: len(api.all("predictions")) == 66)
    assert all(each["class"] == true_class(each) for each in api.all("predictions"))

    api.run("rollbacks")
    assert (serving(api)["classifier"], serving(api)["labels"]) == ("graph-forest", 12)
    api.post("rollbacks", status=409)


def test_a_table_with_empty_cells_is_compared_and_served_from_its_columns(api):
    rows = [
        f"{kind}/{n},{at + n / 100},{n % 3 or ''}"
        for at, kind in enumerate(CLASSES)
        for n in range(10)
    ]
    table = api.new_project("rows")
    table.upload({"rows.csv": "\n".join(["id,height,slope", *rows]).encode()})
    table.teach(each=6)
    result = table.run("comparisons", {"classifiers": ["svm", "block-forest"]})
    assert [score["accuracy"] > 0.9 for score in result["classifiers"]] == [True, True]
    table.run("promotions", {"classifier": "svm"})
    answers = table.send_files("predict", {"new.csv": b"id,height,slope\na,2.05,\n"})["items"]
    assert [(each["class"], each["model"]) for each in answers] == [
        ("sand", serving(table)["number"])
    ]


def test_a_job_starts_over_when_an_import_has_replaced_its_index(api, monkeypatch):
    api.teach()
    pruned, current = [IndexRecord(id=999, size=60)], batch_versions.required_index
    monkeypatch.setattr(
        batch_versions, "required_index", lambda *on: pruned.pop() if pruned else current(*on)
    )
    assert api.run("promotions", {"classifier": "bagging"})["model"] == serving(api)["number"]
    assert not pruned


def test_only_a_few_refitted_models_stay_in_memory(api, workspace):
    api.teach(each=5)
    with workspace.read() as db:
        project = find_project(db, api.slug)
    files = [(name, io.BytesIO(data)) for name, data in collection(each=1).items()]
    for name in "block-forest", "rslpp", "refined-svm":
        model = api.run("trainings", {"classifier": name})["model"]
        # Called here, since the server keeps its models in another process.
        assert (
            len(list(classify_files(workspace, project, files, PredictOptions(model), print))) == 3
        )
    assert len(stored_models._loaded.slots) == 2
