import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import points_in_poly
from sklearn.neighbors import NearestNeighbors

from terralabel.models.layout.lasso import enclosed
from terralabel.models.layout.plane import lay_out, principal_plane
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index


def plot(values):
    index = build_index(Features(np.asarray(values, np.float32)))
    start = principal_plane(index.smoothed)
    return start, lay_out(start, index.neighbors)


def test_clusters_that_overlap_in_the_principal_plane_come_apart():
    rng = np.random.default_rng(0)
    kinds = rng.integers(20, size=800)
    values = 8 * np.eye(20)[kinds] + rng.normal(size=(800, 20))

    def purity(plane):
        near = NearestNeighbors(n_neighbors=5).fit(plane).kneighbors(return_distance=False)
        return (kinds[near] == kinds[:, None]).mean()

    start, plane = plot(values)
    assert purity(start) < 0.9 < 0.98 < purity(plane)
    assert np.array_equal(plane, plot(values)[1])


@pytest.mark.parametrize("values", [[[1]], [[1], [2]], np.ones((50, 3)), np.eye(3)])
def test_tiny_and_constant_pools_land_in_the_unit_square(values):
    plane = plot(values)[1]
    assert plane.shape == (len(values), 2)
    assert ((plane >= 0) & (plane <= 1)).all()


@given(st.lists(st.tuples(*[st.integers(-20_000, 90_000)] * 2), min_size=3, max_size=12))
def test_the_lasso_agrees_with_scikit_image(corners):
    points = np.random.default_rng(0).integers(2**16, size=(300, 2)).astype(np.uint16)
    wanted = np.flatnonzero(points_in_poly(points, corners))
    assert enclosed(points, np.array(corners)).tolist() == wanted.tolist()
