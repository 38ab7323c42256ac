"""What the server, model files, comparisons and simulations rely on, for every classifier."""

from dataclasses import replace

import numpy as np
import pytest

from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.learning import run_round
from terralabel.models.learning.contract import DescribedPool, seen_share
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index
from terralabel.models.temporal.tracks import Track
from tests.models.pools import blobs, labels_of, read_only

ROWS, KINDS = blobs(130, classes=3, spread=0.5)
ROWS[5, 0] = np.nan
TRUTH = 10 + 7 * KINDS


@pytest.fixture(scope="module")
def index():
    return build_index(Features(ROWS[:100]))


@pytest.fixture(params=CLASSIFIERS)
def learner(request):
    return CLASSIFIERS[request.param].learner()


def test_it_learns_and_answers_from_its_exported_state_alone(index, learner):
    def descriptors(rows):
        return [ROWS[rows, 1:3]]

    pool = DescribedPool(index, descriptors)
    fit = learner.fit(pool, labels_of(range(24), TRUTH), 3)
    probabilities, margin = fit.predict(slice(None))
    assert fit.model.classes.tolist() == [10, 17, 24]
    assert (fit.model.classes[probabilities.argmax(axis=1)] == TRUTH[:100]).mean() > 0.9
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-4)
    assert ((margin >= 0) & (margin <= 1 + 1e-6)).all()
    np.testing.assert_allclose(fit.predict(np.array([9, 4]))[0], probabilities[[9, 4]], atol=1e-4)

    exported = read_only(learner.export(pool, read_only(fit.model.to_arrays())))
    assert not any(array.dtype.hasobject for array in exported.values())
    bare, outside = replace(index, features=index.features[:0]), np.arange(100, 130)
    new = ROWS[outside]
    first, second = (
        learner.load(exported, 3)(bare, Features(new), descriptors(outside)) for _ in range(2)
    )
    np.testing.assert_array_equal(first.probabilities, second.probabilities)
    assert (first.class_ids[first.probabilities.argmax(axis=1)] == TRUTH[outside]).mean() > 0.85
    assert first.unfamiliar.mean() < 0.3


@pytest.mark.parametrize("labeled", [[0], [0, 3], [0, 1], [0, 1, 2, 3]])
def test_it_ranks_a_queue_from_the_very_first_labels(index, learner, labeled):
    free = np.setdiff1d(range(100), labeled)
    turn = run_round(index, labels_of(labeled, TRUTH), free=free, count=5, learner=learner)
    assert turn.probabilities.shape == (100, len(set(TRUTH[labeled])))
    assert np.isfinite(turn.probabilities).all()
    assert len(set(turn.picks.rows) & set(free)) == 5


@pytest.mark.parametrize(
    ("labeled", "class_count", "share"),
    [([0, 3], 1, 3 / 4), ([0, 3], 3, 3 / 5), ([0, 1], 3, 4 / 5), ([0, 1, 2], 3, 1)],
)
def test_classes_without_labels_keep_a_share(labeled, class_count, share):
    assert seen_share(labels_of(labeled, TRUTH), class_count, ()) == share


@pytest.mark.parametrize(
    ("frames", "chances"),
    [
        ([[0, 3, 6, 1, 4]], 2),
        ([[0, 3, 9, 6, 1, 4]], 3),
        ([[0, 3], [6, 1, 4]], 3),
        ([[0, 1, 3, 4, 6]], 5),
        ([[0, 0, 9, 3, 3]], 5),
        ([[0, 3, 6, 0], [1, 4, 1]], 2),
    ],
)
def test_a_labeled_range_is_one_chance_to_meet_a_class(frames, chances):
    tracks = [Track(np.array(rows), np.arange(len(rows), dtype=float)) for rows in frames]
    share = seen_share(labels_of([0, 1, 3, 4, 6], TRUTH), 5, tracks)
    assert share == (chances + 2) / (chances + 5)
