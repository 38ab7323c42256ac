import io

import numpy as np
import pytest
from playwright.sync_api import expect
from sqlalchemy import select
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.core.projects.actions import find_project
from terralabel.app.errors import Problem
from terralabel.app.features.embeddings import embedder
from terralabel.app.features.index import load_index, newest_index
from terralabel.app.features.tables import FeatureVector
from terralabel.app.features.vectors import store_vectors
from tests.models.features.deep.tiny_model import WIDTH, save_tiny_model
from tests.support.forms import agree
from tests.support.images import collection, true_class


@pytest.fixture
def model(tmp_path):
    return save_tiny_model(tmp_path / "model")


def learned(workspace):
    with workspace.read() as db:
        record = newest_index(db, find_project(db, "pool").id)
    return load_index(workspace, record).features.learned


def stored_extractors(workspace):
    with workspace.read() as db:
        return set(db.scalars(select(FeatureVector.extractor)))


def own_file(names, vectors=None):
    vectors = np.random.default_rng(0).normal(size=(len(names), 4)) if vectors is None else vectors
    np.savez(buffer := io.BytesIO(), names=names, embeddings=vectors)
    return buffer.getvalue()


def import_own(api, content, state="done"):
    return api.wait(api.send_files("embeddings/imports", {"own.npz": content}, 202), state)


def cancel_running_job(api):
    [job] = [job for job in api.all("jobs") if job["state"] == "running"]
    api.post(f"/jobs/{job['id']}/cancel")


def test_deep_features_keep_labels_and_reach_new_images_and_predict(api, workspace, model):
    api.teach()
    labels = api.labels()
    result = api.run("embeddings", {"model": model})
    assert result.pop("description").startswith("DINOv2 at 224 px")
    assert result == {"embedded": 60, "missing": 0, "unknown": 0}
    assert api.get("embeddings") == {"source": "deep", "model": model, "deep_installed": True}
    assert api.labels() == labels
    assert all(each["class"] == true_class(each) for each in api.all("predictions"))

    api.upload(collection(each=2, first=20))
    assert learned(workspace).shape == (66, 3 * WIDTH)
    assert np.isfinite(learned(workspace)).all()

    outside = collection(each=1, first=50)
    answers = api.send_files("predict", outside)["items"]
    assert [each["class"] for each in answers] == ["forest", "water", "sand"]

    api.http.app.state.predictors.close()  # as after a restart
    save_tiny_model(workspace.root.parent / "model", seed=1)
    assert "have changed" in api.send_files("predict", outside, 422)["detail"]

    api.wait(api.call("DELETE", "embeddings", status=202))
    assert learned(workspace) is None
    assert len(api.send_files("predict", outside)["items"]) == 3


def test_a_cancelled_job_switches_nothing_and_the_next_does_only_the_rest(api, model, monkeypatch):
    chunks = []

    def counting(db, extractor, vectors):
        chunks.append(len(vectors))
        store_vectors(db, extractor, vectors)

    def cancel_after_one_chunk(context, keys, ordinals, _):
        describe_missing(context, keys, ordinals, lambda _: cancel_running_job(api))

    describe_missing = embedder.describe_missing
    monkeypatch.setattr("terralabel.app.features.extraction.store_vectors", counting)
    with monkeypatch.context() as patch:
        patch.setattr(embedder, "describe_missing", cancel_after_one_chunk)
        api.wait(api.post("embeddings", {"model": model}), "cancelled")
    assert api.get("embeddings")["source"] == "none"
    assert 0 < sum(chunks) < 60
    assert api.run("embeddings", {"model": model})["embedded"] == sum(chunks) == 60


def test_a_failed_switch_is_not_finished_by_the_next_import(api, workspace, monkeypatch):
    def fail(*_):
        raise Problem("out of room")

    with monkeypatch.context() as patch:
        patch.setattr("terralabel.app.features.pool_index.write_and_read", fail)
        assert import_own(api, own_file(list(collection())), "failed")["error"] == "out of room"
    api.upload(collection(each=1, first=20))
    assert learned(workspace) is None


def test_own_embeddings_teach_what_the_pixels_cannot(api, workspace):
    samples = api.all("samples")[::-1]
    hidden = np.random.default_rng(1).permutation(60) % 2
    vectors = np.column_stack([hidden, 1 - hidden])
    job = import_own(api, own_file([s["name"] for s in samples] + ["x"], [*vectors, [0, 0]]))
    assert job["result"] == {"embedded": 60, "missing": 0, "unknown": 1}
    truth = {s["name"]: ["forest", "water"][k] for s, k in zip(samples, hidden, strict=True)}
    api.send(*({"sample": s["id"], "class": truth[s["name"]]} for s in samples[::3]))
    api.run("trainings")
    assert np.mean([p["class"] == truth[p["name"]] for p in api.all("predictions")]) > 0.95
    assert not list(workspace.cache.glob("embeddings-*"))


def test_images_without_an_own_embedding_are_still_classified(api, workspace):
    names = list(collection())
    by_class = np.eye(3).repeat(20, axis=0)
    assert import_own(api, own_file(names[2:], by_class[2:]))["result"]["missing"] == 2
    api.teach(each=5)
    api.upload(collection(each=1, first=20))
    assert all(each["class"] == true_class(each) for each in api.all("predictions"))
    answers = api.send_files("predict", collection(each=1, first=50))["items"]
    assert [each["class"] for each in answers] == ["forest", "water", "sand"]


def test_a_second_file_replaces_the_first(api, workspace):
    names = list(collection())
    import_own(api, own_file(names))
    import_own(api, own_file(names, np.eye(60)))
    assert learned(workspace).shape == (60, 60)
    assert sum(name.startswith("imported") for name in stored_extractors(workspace)) == 1


def test_refusals_name_their_cause_and_change_nothing(api, workspace, tmp_path):
    before = stored_extractors(workspace)
    few = own_file(list(collection(each=2)))
    assert "only 6 of the 60 images" in import_own(api, few, "failed")["error"]
    assert "is empty" in import_own(api, b"", "failed")["error"]
    no_weights = api.post("embeddings", {"model": str(tmp_path)})
    assert "has no model.safetensors" in api.wait(no_weights, "failed")["error"]
    assert (
        "no indexed samples" in api.new_project("new").post("embeddings", {}, status=409)["detail"]
    )
    api.new_project("empty").send_files("embeddings/imports", {"own.csv": b"a,1"}, status=409)
    assert stored_extractors(workspace) == before
    assert not list(workspace.cache.glob("embeddings-*"))


def test_the_command_imports_a_file_and_switches_back(workspace, tmp_path):
    def embed(*options):
        arguments = ["embed", "pool", "--workspace", str(workspace.root), *options]
        return CliRunner().invoke(cli, arguments, catch_exceptions=False).stdout

    (tmp_path / "own.csv").write_text("".join(f"{n},{len(n)},1\n" for n in collection()))
    assert "Embedded 60" in embed("--file", str(tmp_path / "own.csv"))
    assert learned(workspace).shape == (60, 2)
    assert "built-in features alone" in embed("--off")
    assert learned(workspace) is None


def test_the_page_computes_imports_and_switches_back(page, model, assert_accessible):
    def page_says(text):
        expect(page.locator("#in-use")).to_contain_text(text, timeout=60_000)

    page.goto("/projects/pool/embeddings")
    page.get_by_text("Use another model").click()
    page.get_by_label("An ONNX image model").fill(model)
    page.get_by_role("button", name="Compute its features").click()
    page_says("Embedded 60 images")
    assert_accessible(page)
    file = {
        "name": "own.npz",
        "mimeType": "application/zip",
        "buffer": own_file(list(collection())),
    }
    page.get_by_text("Add your own embeddings").click()
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_role("button", name="Import embeddings").click()
    page_says("Your own embeddings")
    page.get_by_role("button", name="Use the built-in features alone").click()
    agree(page)
    page_says("Colour and texture alone")
