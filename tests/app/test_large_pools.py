"""A large pool's approximations, forced on a small one."""

import shutil

import numpy as np
import pytest

from terralabel.app.features import index as stored
from terralabel.app.features.index import cache_folder, load_index, required_index
from terralabel.models.learning import round as rounds
from terralabel.models.neighbors import index as indexing
from tests.support import windows
from tests.support.client import eventually
from tests.support.images import CLASSES, collection, true_class


@pytest.fixture
def large(api, monkeypatch):
    monkeypatch.setattr(indexing, "LARGE_POOL", 50)
    monkeypatch.setattr(rounds, "DRAWN", 40)
    api.upload(collection(20, first=100))
    return api


def newest(workspace):
    with workspace.read() as db:
        record = required_index(db, 1)
    return record, load_index(workspace, record)


def test_labels_shape_the_queue_and_every_sample_is_predicted(large, workspace):
    assert newest(workspace)[1].centers is not None
    taught = large.teach()
    asked = large.take(5)
    assert {sample["reason"] for sample in asked} == {"ranked"}
    assert not {sample["id"] for sample in asked} & {sample["id"] for sample in taught}
    predictions = large.all("predictions")
    assert len(predictions) == large.get()["counts"]["samples"] == 60 + 20 * len(CLASSES)
    assert np.mean([each["class"] == true_class(each) for each in predictions]) > 0.95


def test_a_label_alone_brings_a_new_ranking_and_a_new_version(large):
    large.label(large.take(1))
    assert eventually(lambda: large.get()["model"])
    assert large.take(1)[0]["reason"] == "ranked"


def test_an_addition_leaves_the_old_rows_and_the_model_as_they_are(large, workspace):
    large.teach()
    (old_record, old), model = newest(workspace), large.get()["model"]
    old_points, before = old.smoothed.copy(), large.all("predictions")
    large.upload(collection(2, first=200))
    record, grown = newest(workspace)
    assert (record.family, len(grown)) == (old_record.uid, len(old) + 2 * len(CLASSES))
    np.testing.assert_array_equal(grown.smoothed[: len(old)], old_points)
    after = large.all("predictions")
    added = [each for each in after if each not in before]
    assert large.get()["model"] == model
    assert len(added) == 2 * len(CLASSES)
    assert all(each["class"] == true_class(each) for each in added)


@windows.lifted()
def test_a_pool_that_grows_by_half_is_indexed_afresh(large, workspace):
    old = newest(workspace)[0]
    large.upload(collection(25, first=200))
    assert newest(workspace)[0].family != old.family
    assert not cache_folder(workspace, old).exists()


@pytest.mark.parametrize("damage", ["deleted", "points", "features.measured", "summary.npz"])
def test_a_grown_index_comes_back_the_same_from_a_damaged_cache(large, workspace, damage):
    large.upload(collection(2, first=200))
    record, index = newest(workspace)
    before = {name: np.array(array) for name, array in index.to_arrays().items()}
    stored._loaded.slots.clear()
    if damage == "deleted":
        shutil.rmtree(workspace.cache)
    else:
        (file := cache_folder(workspace, record) / damage).unlink()
        file.write_bytes(b"cut short")
    np.testing.assert_equal(newest(workspace)[1].to_arrays(), before)
