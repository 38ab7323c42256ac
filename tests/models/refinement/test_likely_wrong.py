import numpy as np
import pytest
from sklearn.datasets import make_blobs

from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index
from terralabel.models.refinement.likely_wrong import rank_predictions

X, CODES = make_blobs(400, centers=7 * np.eye(3), random_state=0)
NAMES = np.array([4, 9, 12])
ROWS = np.arange(60)


def rank(points, probabilities, rows=ROWS):
    return rank_predictions(build_index(Features(points)), rows, NAMES[CODES[rows]], probabilities)


def test_confident_errors_that_the_margin_hides_come_first_with_the_right_proposal():
    predicted, wrong = CODES.copy(), np.arange(100, 110)
    predicted[wrong] = (predicted[wrong] + 1) % 3
    doubts = rank(X, np.eye(3)[predicted])
    assert set(doubts.rows[:10]) == set(wrong)
    assert (doubts.predictions == NAMES[predicted[doubts.rows]]).all()
    assert (doubts.proposals[:10] == NAMES[CODES[doubts.rows[:10]]]).all()


def test_every_unlabeled_row_is_ranked_and_no_labeled_one():
    assert sorted(rank(X, np.eye(3)[CODES]).rows) == list(range(60, 400))


def test_a_pool_of_identical_samples_has_finite_signs():
    doubts = rank(np.ones_like(X), np.eye(3)[CODES])
    assert all(np.isfinite(sign).all() for sign in doubts.signs.values())


def test_nothing_is_ranked_with_one_class_or_a_finished_pool():
    assert not len(rank(X, np.ones((400, 1)), rows=ROWS[:1]).rows)
    assert not len(rank(X, np.eye(3)[CODES], rows=np.arange(400)).rows)


def test_probabilities_of_other_classes_are_refused():
    with pytest.raises(ValueError, match="3 labeled classes"):
        rank(X, np.ones((400, 2)))
