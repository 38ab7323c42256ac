import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_blobs

from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index
from terralabel.models.refinement.suspects import find_suspects

X, CODES = make_blobs([200, 200, 200, 4], centers=8 * np.eye(4), random_state=0)
CLASSES = np.array([3, 17, 20, 99])[CODES]
ROWS = np.flatnonzero((np.arange(len(X)) % 3 == 0) | (CODES == 3))


@pytest.fixture(scope="module")
def index():
    return build_index(Features(X))


def test_flipped_labels_are_raised_with_their_true_class(index):
    flipped, noisy = np.flatnonzero(CLASSES[ROWS] == 17)[:6], CLASSES[ROWS]
    noisy[flipped] = [3, 20] * 3
    found = find_suspects(index, ROWS, noisy)
    assert set(found.rows) == set(ROWS[flipped])
    assert set(found.suggestions) == {17}
    assert (np.diff(found.plausibility) >= 0).all()


def test_right_labels_are_not_raised_even_in_a_rare_class(index):
    assert not len(find_suspects(index, ROWS, CLASSES[ROWS]).rows)


def test_the_first_label_of_a_new_class_is_not_raised(index):
    classes = CLASSES[ROWS]
    classes[0] = 1000
    assert ROWS[0] not in find_suspects(index, ROWS, classes).rows


def test_close_calls_along_a_boundary_are_mostly_left_alone():
    points, y = make_blobs(1500, centers=[[0, 0, 0], [2, 0, 0]], random_state=0)
    hardest = np.argsort(np.abs(points[:, 0] - 1))[:200]
    assert len(find_suspects(build_index(Features(points)), hardest, y[hardest]).rows) < 10


@settings(max_examples=15)
@given(st.lists(st.integers(0, 2), max_size=12), st.booleans())
def test_any_few_labels_give_suggestions_that_differ_from_them(labels, identical):
    index = build_index(Features(np.ones((12, 2)) if identical else X[:12]))
    classes = np.array(labels, dtype=int)
    found = find_suspects(index, np.arange(len(labels)), classes)
    assert (found.suggestions != classes[found.rows]).all()
    assert np.isfinite(found.plausibility).all()
