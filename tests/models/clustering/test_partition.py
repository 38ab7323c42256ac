import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from terralabel.models.clustering.partition import PartitionClustering


def nodes(node):
    return [node, *(below for child in node.children for below in nodes(child))]


@parametrize_with_checks([PartitionClustering()])
def test_keeps_the_scikit_learn_contract(estimator, check):
    check(estimator)


@given(st.integers(0, 999), st.sampled_from([50, 500, 5000]), st.sampled_from([1, 2, 12]))
def test_one_gaussian_is_one_cluster(seed, size, width):
    X = np.random.default_rng(seed).normal(size=(size, width))
    assert not PartitionClustering().fit(X).labels_.any()


@given(st.integers(0, 999), st.sampled_from([200, 5000]))
def test_a_uniform_square_is_one_cluster(seed, size):
    X = np.random.default_rng(seed).random((size, 2))
    assert not PartitionClustering().fit(X).labels_.any()


def test_diagonal_cigars_part_only_with_the_transform():
    side = np.repeat([0, 1], 1000)
    upright = np.random.default_rng(0).normal(size=(2000, 2)) * [5, 0.2] + np.outer(side, [0, 2])
    X = upright @ np.array([[1, 1], [-1, 1]])
    assert adjusted_rand_score(side, PartitionClustering().fit_predict(X)) == 1
    assert not PartitionClustering(rotate=False).fit_predict(X).any()


def test_a_gap_askew_to_every_principal_axis_is_found():
    rng = np.random.default_rng(0)
    side, X = np.repeat([0, 1], 2000), rng.normal(size=(4000, 4))
    X[:, 0] += 6 * side
    spread_out = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]])
    X = X / X.std(axis=0) @ spread_out * [4, 3, 2, 1]
    assert adjusted_rand_score(side, PartitionClustering().fit_predict(X)) > 0.95


def test_a_stray_point_does_not_hide_the_clusters():
    X, y = make_blobs(2000, n_features=5, centers=4, random_state=3)
    labels = PartitionClustering().fit_predict(np.vstack([X, np.full(5, 300)]))
    assert adjusted_rand_score(y, labels[:-1]) > 0.99


def test_a_shallow_valley_is_not_cut_however_many_samples_show_it():
    X, _ = make_blobs(50_000, centers=[[0], [2.5]], random_state=0)
    assert not PartitionClustering().fit_predict(X).any()
    assert PartitionClustering(min_valley_depth=0.05).fit_predict(X).max() == 1


def test_mean_shift_mends_what_a_straight_cut_sliced_off():
    X, y = make_blobs(6000, centers=[[0, 0], [4, 4]], random_state=0)
    # An upright cut puts 2.3% on the wrong side; the best slanted one 0.2%.
    model = PartitionClustering(rotate=False, max_depth=1).fit(X)
    assert (model.labels_ != y).mean() < 0.006
    assert model.core_.mean() == pytest.approx(0.8, abs=0.05)


def test_only_cuts_made_for_size_are_marked_forced():
    X, _ = make_blobs([900, 100], centers=[[0, 0], [20, 0]], random_state=0)
    root = PartitionClustering(max_leaf_size=300).fit(X).tree_
    assert not root.forced
    assert root.valley_depth > 0.9
    lower = [node for node in nodes(root)[1:] if node.children]
    assert len(lower) >= 2
    assert all(node.forced for node in lower)


@pytest.mark.parametrize("depth", [0, 3])
def test_the_tree_stops_at_its_depth(depth):
    X = np.random.default_rng(0).random((500, 3))
    assert (
        len(PartitionClustering(max_leaf_size=1, max_depth=depth).fit(X).tree_.leaves) == 2**depth
    )


@given(
    arrays(
        np.float32, st.tuples(st.integers(1, 700), st.integers(1, 3)), elements=st.integers(-3, 3)
    )
)
def test_children_share_out_their_parent_and_no_leaf_is_empty(X):
    model = PartitionClustering(max_leaf_size=5).fit(X / 10)
    assert np.unique(model.labels_).tolist() == list(model.tree_.leaves)
    for node in nodes(model.tree_):
        if node.children:
            assert [leaf for child in node.children for leaf in child.leaves] == list(node.leaves)
