import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from terralabel.models.neighbors.embedding import Embedding, Features
from terralabel.models.neighbors.index import PoolIndex, build_index
from tests.models.pools import blobs, indexed_blobs, read_only


def agreement(index, truth):
    return (truth[index.neighbors[:, :10]] == truth[:, None]).mean()


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_any_table_gives_finite_points_and_valid_neighbours(table):
    index = build_index(Features(table))
    size = len(table)
    assert np.isfinite([index.points, index.smoothed]).all()
    assert index.neighbors.shape == (size, 30)
    for row, neighbors in enumerate(index.neighbors[:, : size - 1]):
        assert len(set(neighbors) - {row}) == len(neighbors)


def test_a_stored_embedding_rebuilds_the_same_index():
    index, _ = indexed_blobs()
    rebuilt = build_index(index.features, Embedding.from_arrays(index.embedding.to_arrays()))
    np.testing.assert_equal(rebuilt.to_arrays(), index.to_arrays())
    np.testing.assert_equal(build_index(index.features).to_arrays(), index.to_arrays())


def test_an_index_survives_storage_with_its_learned_features():
    rows, _ = blobs()
    index = build_index(Features(rows[:, :3], rows[:, 3:]))
    restored = PoolIndex.from_arrays(read_only(index.to_arrays()))
    np.testing.assert_equal(restored.features.learned, rows[:, 3:])
    np.testing.assert_equal(restored.nearest(5, 10), index.neighbors[5, :10])


def test_units_constant_columns_and_a_few_missing_cells_do_not_matter():
    rows, truth = blobs()
    untidy = np.hstack([rows * np.logspace(-6, 6, 8) + 1e-3, np.ones((600, 1))])
    untidy[np.random.default_rng(0).random(untidy.shape) < 0.02] = np.nan
    assert agreement(build_index(Features(untidy.astype(np.float32))), truth) > 0.95


def test_learned_features_are_joined_whatever_their_scale():
    first, first_truth = blobs(classes=3)
    second, second_truth = blobs(classes=4, width=40, seed=1)
    index = build_index(Features(first, second * 1e-3))
    assert agreement(index, first_truth * 4 + second_truth) > 0.95


@pytest.mark.parametrize("covered", [0, 1, 300])
def test_samples_without_learned_values_stay_among_their_class(covered):
    rows, truth = blobs(width=48)
    learned = rows[:, 8:].copy()
    learned[covered:] = np.nan
    index = build_index(Features(rows[:, :8], learned))
    assert agreement(index, truth) > 0.97
    if covered == 300:
        halves = index.points.reshape(2, 75, 4, -1).mean(axis=1)
        assert (
            np.linalg.norm(halves[0] - halves[1], axis=1).max() < 0.3
        )  # 0.7 if filled with the mean


def test_features_of_another_width_are_refused():
    index, _ = indexed_blobs()
    with pytest.raises(ValueError, match=r"Expected 8 features .* got 5"):
        build_index(Features(np.zeros((2, 5), np.float32)), index.embedding)


def test_an_empty_pool_is_refused():
    with pytest.raises(ValueError, match="at least one sample"):
        build_index(Features(np.zeros((0, 5), np.float32)))
