import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs, make_circles

from terralabel.models.classifiers.svm import SVMClassifier


def test_a_ring_is_told_from_its_centre():
    X, y = make_circles(300, noise=0.05, factor=0.5, random_state=0)
    assert SVMClassifier().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.98


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("spread", [6, 12, 60])
def test_confidence_matches_accuracy_on_new_samples(classes, spread):
    X, y = make_blobs(2000, n_features=10, centers=classes, cluster_std=spread, random_state=1)
    model = SVMClassifier().fit(X[:500], y[:500])
    confidence = model.predict_proba(X[500:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[500:], y[500:]), abs=0.06)


@given(st.lists(st.integers(1, 4), min_size=2, max_size=5))
def test_classes_of_any_size_are_learnt(sizes):
    X, y = make_blobs(sizes, centers=10 * np.eye(len(sizes)), cluster_std=0.1, random_state=0)
    probabilities = SVMClassifier().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities.argmax(axis=1) == y).all()
