import numpy as np
from sklearn.datasets import make_blobs

from terralabel.models.classifiers.max_entropy import MaxEntropyClassifier

X, Y = make_blobs([150, 100, 50], n_features=4, cluster_std=6, random_state=0)


def test_expected_features_of_each_class_match_the_observed_ones():
    probabilities = MaxEntropyClassifier(C=1e6).fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(probabilities.T @ X / len(X), np.eye(3)[Y].T @ X / len(X), atol=5e-3)


def test_nothing_is_assumed_beyond_the_means():
    """Matching the means with log odds that are linear is what maximises the entropy."""
    line = np.linspace(X[0], X[1], 5)
    logs = np.log(MaxEntropyClassifier().fit(X, Y).predict_proba(line))
    np.testing.assert_allclose(np.diff(logs - logs[:, :1], n=2, axis=0), 0, atol=1e-9)


def test_units_of_a_feature_change_nothing():
    rescaled = X * [1e-4, 1, 1e5, 1]
    np.testing.assert_allclose(
        MaxEntropyClassifier().fit(rescaled, Y).predict_proba(rescaled),
        MaxEntropyClassifier().fit(X, Y).predict_proba(X),
        atol=1e-6,
    )
