import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern

from terralabel.models.features.descriptors import (
    DESCRIPTORS,
    describe_images,
    glcm,
    lbp,
    multifractal,
    shape,
    sift,
)
from terralabel.models.features.descriptors.grey import grey_plane

LENGTHS = {"glcm": 36, "lbp": 54, "multifractal": 78, "shape": 25, "sift": 200}
VOCABULARY = np.random.default_rng(0).random((200, 128), np.float32) / 8


def noise(*size, seed=0):
    return np.random.default_rng(seed).integers(0, 256, size, np.uint8)


def stripes(period, phase=0):
    wave = 128 + 100 * np.sin(2 * np.pi * (np.arange(64) + phase) / period)
    return np.tile(wave, (64, 1)).astype(np.uint8)[..., None]


@pytest.mark.parametrize("name", DESCRIPTORS)
@given(
    height=st.sampled_from([1, 2, 3, 7, 33, 600]),
    width=st.sampled_from([1, 2, 5, 40]),
    bands=st.integers(1, 5),
    fill=st.sampled_from([None, 0.0, 255.0, np.nan, np.inf]),
)
def test_any_image_gives_finite_values_of_one_length(name, height, width, bands, fill):
    size = (height, width, bands)
    pixels = noise(*size) if fill is None else np.full(size, fill, np.float32)
    values = DESCRIPTORS[name].bound_to(VOCABULARY)(pixels)
    assert values.shape == (LENGTHS[name],)
    assert values.dtype == np.float32
    assert np.isfinite(values).all()


def test_grey_is_the_same_however_it_is_stored():
    pixels = noise(20, 30, 1)
    for stored in (pixels, pixels.repeat(3, axis=2), pixels.astype(np.float32)):
        np.testing.assert_array_equal(grey_plane(stored), pixels[..., 0])


def test_pixels_without_a_band_axis_are_refused():
    with pytest.raises(ValueError, match="height, width, bands"):
        grey_plane(noise(8, 8))


@given(st.integers(5, 30), st.integers(5, 30), st.integers(1, 32))
def test_cooccurrence_matches_scikit_image(height, width, used_levels):
    levels = noise(height, width) % used_levels
    matrices = graycomatrix(levels, glcm.DISTANCES, glcm.ANGLES, 32, symmetric=True, normed=True)
    expected = [graycoprops(matrices, name) for name in glcm.PROPERTIES]
    np.testing.assert_allclose(glcm.properties_by_angle(levels), expected, atol=1e-9)


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern` to floating-point")
@pytest.mark.parametrize(("points", "radius"), lbp.RINGS)
def test_patterns_match_scikit_image_away_from_the_edge(points, radius):
    rows, columns = np.indices((40, 50))
    plane = (2 * rows + columns + 12 * np.random.default_rng(0).random((40, 50))).astype(np.float32)
    inside = np.s_[radius:-radius, radius:-radius]
    expected = local_binary_pattern(plane, points, radius, "uniform")[inside]
    assert len(np.unique(expected)) >= 9
    np.testing.assert_array_equal(lbp.uniform_codes(plane, points, radius)[inside], expected)


def test_a_flat_image_has_one_pattern():
    assert (lbp.uniform_codes(np.full((9, 9), 77.7, np.float32), 24, 3) == 24).all()


@pytest.mark.parametrize("side", [64, 51])
def test_a_filled_square_has_dimension_two_a_line_one_and_a_point_none(side):
    bins = np.zeros((side, side), int)
    assert multifractal.box_dimensions(bins)[0] == pytest.approx(2)
    bins[10], bins[30, 30] = 1, 2
    assert multifractal.box_dimensions(bins)[1:4] == pytest.approx([1, 0, 0], abs=1e-9)


def test_measure_grows_with_the_dimension_of_what_holds_it():
    measure = np.zeros((64, 64), np.float32)
    measure[10], measure[40, 40] = 1e6, 1e6
    exponents = multifractal.local_exponents(measure)
    found = exponents[40, 40], exponents[10, 30], exponents[25, 10]
    assert found == pytest.approx((0, 1, 2), abs=0.01)


def test_hu_moments_ignore_place_turn_and_size_but_not_shape():
    figure = np.zeros((100, 100), np.float32)
    figure[10:50, 10:20] = figure[40:50, 10:35] = 255
    moved = np.roll(np.rot90(figure), (-20, 30), (0, 1)).repeat(2, 0).repeat(2, 1)
    np.testing.assert_allclose(shape.hu_moments(moved), shape.hu_moments(figure), atol=2e-3)
    figure[10:50, 10:35] = 255
    assert np.abs(shape.hu_moments(moved) - shape.hu_moments(figure)).max() > 0.05


def test_edge_directions_turn_with_the_image():
    plane = grey_plane(stripes(8))
    assert shape.edge_directions(plane)[0] == pytest.approx(1)
    assert shape.edge_directions(plane.T.copy())[9] == pytest.approx(1)


def test_visual_words_tell_textures_apart():
    upright = [stripes(8, phase) + noise(64, 64, 1, seed=phase) // 16 for phase in range(4)]
    lying = [pixels.transpose(1, 0, 2) for pixels in upright]
    words = describe_images([*upright, *lying], "sift")
    assert (words[:4] @ words[4:].T).max() == 0
    np.testing.assert_allclose((words**2).sum(axis=1), 1, rtol=1e-5)


def test_a_blank_pool_still_has_a_vocabulary():
    assert sift.learn_vocabulary([np.zeros((64, 64, 3), np.uint8)]).shape == (200, 128)
