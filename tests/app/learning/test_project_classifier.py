"""A project chooses the classifier that follows its labels and ranks its queue."""

import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.ensemble import RandomForestClassifier
from sqlalchemy import update
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.core.projects.actions import find_project
from terralabel.app.features.index import load_index, required_index
from terralabel.app.labels.current import training_labels
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.portable.model import load_model
from terralabel.models import classifiers
from terralabel.models.learning import round as rounds
from terralabel.models.learning.forest import vote_margin
from terralabel.models.neighbors import index as indexing
from tests.support.client import eventually
from tests.support.images import collection, true_class, write_folder


def serving(api):
    return next(version for version in api.all("models") if version["served"])


@pytest.mark.parametrize("size", ["small", "large"])
def test_a_plain_forest_ranks_the_queue_by_its_own_votes(api, workspace, monkeypatch, size):
    if size == "large":
        monkeypatch.setattr(indexing, "LARGE_POOL", 50)
        monkeypatch.setattr(rounds, "DRAWN", 40)
        api.upload(collection(5, first=100))
    changed = api.call("PATCH", "", {"classifier": "random-forest", "strategy": "margin"})
    assert (changed["classifier"], changed["strategy"]) == ("random-forest", "margin")
    api.teach()
    with workspace.read() as db:
        project = find_project(db, api.slug)
        record = required_index(db, project.id)
        labels = training_labels(db, project, record.size)
    index = load_index(workspace, record)
    columns = index.embedding.standardize(index.features)
    forest = RandomForestClassifier(random_state=0).fit(columns[labels.rows], labels.classes)
    votes = forest.predict_proba(columns)

    for sample in api.take(5):
        assert np.abs(vote_margin(votes) - sample["scores"]["margin"]).min() < 1e-6
    assert serving(api)["classifier"] == "random-forest"
    guessed = [each["confidence"] for each in api.all("predictions") if each["source"] == "model"]
    assert sorted(guessed) == pytest.approx(sorted(np.delete(votes, labels.rows, 0).max(axis=1)))

    api.upload(collection(2, first=200))
    eventually(lambda: len(api.all("predictions")) == record.size + 6)
    assert np.mean([each["class"] == true_class(each) for each in api.all("predictions")]) > 0.8


def test_a_change_of_classifier_retrains_and_the_default_becomes_one_of_the_others(api):
    api.teach()
    assert api.get()["classifier"] == "graph-forest"
    api.call("PATCH", "", {"strategy": "three-criteria"})
    assert api.call("PATCH", "", {"classifier": "svm"})["strategy"] == "three-criteria"
    eventually(lambda: serving(api)["classifier"] == "svm")
    api.run("trainings", {"classifier": "graph-forest"})
    assert serving(api)["classifier"] == "svm"
    api.run("promotions", {"classifier": "graph-forest"})
    assert (serving(api)["classifier"], serving(api)["published"]) == ("graph-forest", True)
    api.run("promotions", {"classifier": "svm"})
    assert (serving(api)["classifier"], serving(api)["published"]) == ("svm", False)
    assert (
        "no classifier “oak”" in api.call("PATCH", "", {"classifier": "oak"}, status=422)["detail"]
    )


def test_clients_keep_a_model_until_the_new_classifier_is_trained(api, workspace):
    api.teach()
    with workspace.write() as db:
        db.execute(update(ModelVersion).values(requested=True))
        find_project(db, api.slug).classifier = "svm"
    assert api.get()["model"] is not None


@pytest.mark.parametrize("classifier", ["graph-forest", "svm"])
def test_a_model_of_one_class_is_nowhere_certain(api, tmp_path, classifier):
    api.call("PATCH", "", {"classifier": classifier})
    api.label(api.all("samples")[:2])
    api.run("trainings")
    assert {each["confidence"] for each in api.all("predictions")} == {0.6, 1}
    (answer,) = api.send_files("predict", collection(1, ["water"]))["items"]
    assert answer["probabilities"] == {"forest": 0.6, "water": 0.2, "sand": 0.2}
    (tmp_path / "model.npz").write_bytes(api.http.get(api.url("model-file")).content)
    assert (
        load_model(tmp_path / "model.npz").predict_frame(np.ones((8, 8, 3), "u1")).confidence == 0.6
    )


def test_a_new_classifier_is_one_file_and_one_line(api, page, workspace, monkeypatch, tmp_path):
    monkeypatch.setattr(
        classifiers, "__path__", [*classifiers.__path__, str(Path(__file__).parent)]
    )
    line = classifiers.Classifier("Toy", "A toy.", "toy_classifier.FirstClassClassifier")
    monkeypatch.setitem(classifiers.CLASSIFIERS, "toy", line)

    api.teach()
    page.goto("/projects/pool/models")
    page.get_by_text("How it learns").click()
    page.get_by_role("radio", name="Toy A toy.").check()
    page.get_by_role("button", name="Use these").click()
    expect(page.locator("#versions").get_by_role("row").nth(1)).to_contain_text(
        "Toy", timeout=60_000
    )
    assert (api.get()["classifier"], serving(api)["classifier"]) == ("toy", "toy")
    for sample in api.take(5):
        assert (sample["suggestion"], sample["confidence"]) == ("forest", 0.7)
        assert sample["scores"]["margin"] == pytest.approx(0.55)

    def run(*arguments):
        return CliRunner().invoke(cli, [*arguments, "--workspace", str(workspace.root)]).stdout

    assert "Trained version" in run("train", "pool", "--classifier", "toy")
    assert (serving(api)["classifier"], serving(api)["requested"]) == ("toy", True)
    folder = write_folder(tmp_path / "known", collection(10))
    simulated = run("simulate", str(folder), "--classifier", "toy", "--labels", "9", "--json")
    assert json.loads(simulated)["curve"][0]["accuracy"] < 0.6
