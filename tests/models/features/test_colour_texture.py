import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import linalg, ndimage
from skimage import data
from skimage.feature import local_binary_pattern
from skimage.measure import block_reduce
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from terralabel.models.features.colour_texture import colour, describe, filters, regions, texture
from terralabel.models.features.colour_texture.patterns import binary_patterns


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0, 255, shape).astype(np.float32)


def length(bands):
    return len(describe(np.zeros((64, 64, bands), np.uint8)))


def neighbour_accuracy(groups):
    features = scale(np.array([describe(t) for tiles in groups for t in tiles], np.float64))
    classes = np.repeat(np.arange(len(groups)), len(groups[0]))
    return cross_val_score(KNeighborsClassifier(1), features, classes, cv=2).mean()


def tiles(image, count=24):
    corners = [(y, x) for y in range(0, 448, 64) for x in range(0, 448, 64)][:count]
    return [np.atleast_3d(image[y : y + 64, x : x + 64]) for y, x in corners]


shapes = st.tuples(st.integers(1, 150), st.integers(1, 150), st.sampled_from([1, 3, 4, 6]))
floats = st.floats(width=32, allow_nan=False, allow_infinity=False)


@given(arrays(np.uint8, shapes) | arrays(np.float32, shapes, elements=floats))
def test_any_image_gives_finite_values_of_one_length(pixels):
    features = describe(pixels)
    assert features.dtype == np.float32
    assert features.shape == (length(max(3, pixels.shape[2])),)
    assert np.isfinite(features).all()


@pytest.mark.parametrize("shape", [(1, 5000, 3), (5000, 1, 3), (900, 1200, 3)])
def test_strips_and_photographs_are_described(shape):
    assert np.isfinite(describe(noise(*shape))).sum() == length(3)


@pytest.mark.parametrize("side", [9, 64, 300])
def test_grey_equals_three_equal_bands_and_bytes_equal_floats(side):
    grey = data.camera()[:side, :side, None]
    np.testing.assert_array_equal(describe(grey), describe(grey.repeat(3, 2)))
    np.testing.assert_array_equal(describe(grey), describe(grey.astype(np.float32)))


def test_a_grey_pool_has_no_feature_made_of_rounding_error():
    spread = np.ptp([describe(tile) for tile in tiles(data.camera(), 49)], axis=0)
    assert (spread == 0).sum() > 50
    assert spread[spread > 0].min() > 1e-3


def test_real_textures_separate():
    assert neighbour_accuracy([tiles(f()) for f in (data.brick, data.grass, data.gravel)]) > 0.95


def test_classes_that_differ_only_in_an_undisplayed_band_separate():
    shown = tiles(data.grass()[:, :, None].repeat(3, 2), 48)
    groups = [
        [np.dstack([tile, gain * tile[:, :, :1] + noise(64, 64, 1) / 20]) for tile in shown[k::2]]
        for k, gain in enumerate([np.float32(0.6), np.float32(1.2)])
    ]
    assert neighbour_accuracy(groups) > 0.95


@pytest.mark.parametrize("turn", [np.rot90, np.fliplr])
def test_turning_an_image_changes_nothing_but_its_layout(turn):
    tile = data.astronaut()[100:164, 180:244]
    changed = ~np.isclose(describe(tile), describe(turn(tile)), atol=0.02, rtol=0.01)
    layout = regions.BRIGHTNESS_GRID**2 + 3 * regions.EDGE_GRID**2
    assert not changed[:-layout].any()
    assert changed[-layout:].mean() > 0.5


def test_filters_match_scipy_and_scikit_image():
    plane = noise(13, 22)
    expected = [ndimage.correlate(plane, s, mode="nearest") for s in filters.DERIVATIVES]
    np.testing.assert_allclose(filters.correlate(plane, filters.DERIVATIVES), expected, atol=1e-3)
    blocks = block_reduce(plane[:12], 2, np.mean)
    np.testing.assert_allclose(filters.halve(plane[None])[0], blocks, rtol=1e-6)


def test_quantiles_match_numpy_to_one_bin():
    rows = noise(3, 1000) ** 2
    expected = np.quantile(rows, colour.LEVELS, axis=1, method="inverted_cdf").T
    np.testing.assert_allclose(colour.quantiles(rows), expected, atol=255**2 / (colour.BINS - 1))


def test_binary_patterns_match_scikit_image():
    # scikit-image interpolates the ring's corners. Where the corners outweigh the other pixels,
    # that cannot change a comparison.
    rng = np.random.default_rng(0)
    for _ in range(200):
        cell = rng.choice([-1, 1], (3, 3)) * np.array([[99, 1, 99], [1, 0, 1], [99, 1, 99]])
        kind = int(local_binary_pattern(cell, 8, 1, "uniform")[1, 1])
        np.testing.assert_array_equal(binary_patterns(cell.astype(np.float32)), np.eye(10)[kind])


def test_log_covariance_matches_scipy():
    covariance = regions.covariance(noise(4, 30))
    expected = linalg.logm(np.cov(noise(4, 30), bias=True) + 0.5 * np.eye(4))[np.triu_indices(4)]
    np.testing.assert_allclose(regions.log_euclidean(covariance, 0.5), expected, atol=1e-9)


def test_gradient_moments_match_numpy():
    gradients = noise(3, 2, 100) - 128
    weight = 1 / (np.sqrt((gradients**2).sum((0, 1))) + 0.8)
    expected = [
        np.einsum("adi,bdi,i->ab", gradients, gradients, w) / 100 for w in (weight, 8 * weight**2)
    ]
    np.testing.assert_allclose(colour.gradient_moments(*gradients), expected, rtol=1e-3)


def test_each_local_shape_counts_as_itself_alone():
    shapes = {
        "pit": [0, 0, 99, 0, 0],
        "peak": [0, 0, -99, 0, 0],
        "valley": [0, 0, 99, 99, 0],
        "ridge": [0, 0, -99, 0, 99],
        "saddle": [0, 0, 0, 99, 0],
        "slope": [60, 80, 0, 0, 0],
    }
    shares = [texture.local_shapes(np.float32(d).reshape(5, 1, 1))[:6] for d in shapes.values()]
    np.testing.assert_array_equal(np.array(shares) > 0.01, np.eye(6))


def test_alignment_tells_stripes_from_a_grid_from_noise():
    def overall(plane):
        fields = texture.analyse(np.ascontiguousarray(plane, np.float32), 6).fields[-1]
        return texture.alignment(fields)

    stripes = np.tile(100 * np.sin(np.arange(64)), (64, 1))
    crossed = np.vstack([stripes[:32], stripes.T[:32]])
    np.testing.assert_allclose(overall(stripes), [1, 1, 1], atol=0.05)
    np.testing.assert_allclose(overall(crossed), [0, 1, 1], atol=0.1)
    np.testing.assert_allclose(overall(noise(64, 64)), [0, 0, 0], atol=0.05)
