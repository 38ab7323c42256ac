import numpy as np
import pytest
from sklearn.datasets import make_blobs

from terralabel.models.classifiers.max_entropy import MaxEntropyClassifier
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index
from terralabel.models.refinement.likely_wrong import rank_predictions

X, CODES = make_blobs(400, centers=7 * np.eye(3), random_state=0)
NAMES = np.array([4, 9, 12])
ROWS = np.arange(60)


def rank(points, predictions, rows=ROWS):
    index = build_index(Features(points))
    return rank_predictions(
        index, rows, NAMES[CODES[rows]], predictions, np.ones(len(points)), MaxEntropyClassifier
    )


def test_confident_errors_that_the_margin_hides_come_first_with_the_right_proposal():
    predicted, wrong = CODES.copy(), np.arange(100, 110)
    predicted[wrong] = (predicted[wrong] + 1) % 3
    doubts = rank(X, NAMES[predicted])
    assert set(doubts.rows[:10]) == set(wrong)
    assert (doubts.predictions == NAMES[predicted[doubts.rows]]).all()
    assert (doubts.proposals[:10] == NAMES[CODES[doubts.rows[:10]]]).all()


def test_every_unlabeled_row_is_ranked_and_no_labeled_one():
    assert sorted(rank(X, NAMES[CODES]).rows) == list(range(60, 400))


def test_a_pool_of_identical_samples_has_finite_signs():
    doubts = rank(np.ones_like(X), NAMES[CODES])
    assert all(np.isfinite(sign).all() for sign in doubts.signs.values())


def test_nothing_is_ranked_with_one_class_or_a_finished_pool():
    assert not len(rank(X, NAMES[CODES], rows=ROWS[:1]).rows)
    assert not len(rank(X, NAMES[CODES], rows=np.arange(400)).rows)


def test_a_class_that_has_no_labels_any_more_is_doubted_most():
    predictions = NAMES[CODES]
    predictions[200] = 77
    assert rank(X, predictions).rows[0] == 200


def test_predictions_for_another_pool_are_refused():
    with pytest.raises(ValueError, match="400 samples"):
        rank(X, NAMES)
