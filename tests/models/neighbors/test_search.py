import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from terralabel.models.neighbors.search import distance_to_nearest, nearest


@given(st.integers(1, 40), st.integers(1, 2500), st.integers(1, 9), st.integers(0, 99))
def test_neighbours_are_those_of_a_full_distance_matrix(queries, points, width, seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.normal(size=(size, width)).astype(np.float32) for size in (queries, points))
    count, squared = min(7, points), cdist(a, b, "sqeuclidean")
    found = np.take_along_axis(squared, nearest(a, b, count), axis=1)
    np.testing.assert_allclose(found, np.sort(squared, axis=1)[:, :count], atol=1e-4)
    np.testing.assert_allclose(distance_to_nearest(a, b) ** 2, squared.min(axis=1), atol=1e-4)


def test_nothing_is_near_an_empty_set():
    assert np.isinf(distance_to_nearest(np.ones((2, 3)), np.empty((0, 3)))).all()
