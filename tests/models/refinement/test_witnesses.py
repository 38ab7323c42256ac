import numpy as np
from sklearn.datasets import make_blobs
from sklearn.kernel_ridge import KernelRidge

from terralabel.models.refinement import witnesses

X, Y = make_blobs(60, n_features=6, cluster_std=4, random_state=0)


def test_left_out_scores_equal_a_refit_without_the_label():
    ridge = witnesses.Ridge(X, Y)
    refit = KernelRidge(alpha=witnesses.RIDGE, kernel="rbf", gamma=1 / ridge.width)
    expected = refit.fit(X[1:], ridge.targets[1:]).predict(X[:1])
    np.testing.assert_allclose(ridge.left_out()[:1], expected, atol=2e-3)


def test_a_draw_of_landmarks_gives_nearly_the_exact_scores(monkeypatch):
    exact = witnesses.Ridge(X, Y).left_out()
    monkeypatch.setattr(witnesses, "LANDMARKS", 40)
    np.testing.assert_allclose(witnesses.Ridge(X, Y).left_out(), exact, atol=0.1)


def test_a_sample_is_not_its_own_look_alike():
    points = np.array([[0.0], [1], [50], [51], [0.5]])
    assert witnesses.closeness(points, np.array([0, 0, 1, 1, 1]))[4].argmax() == 0
