from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terralabel.models.refinement.outliers import flag_threshold, outlier_factors


def by_definition(group, point, count):
    offsets = sorted(group - point, key=np.linalg.norm)[:count]
    pairs = combinations([offset for offset in offsets if offset.any()], 2)
    return np.var([p @ q / (p @ p) / (q @ q) for p, q in pairs])


@given(st.integers(0, 99), st.integers(6, 30), st.integers(1, 8))
def test_factors_follow_the_definition_and_skip_copies(seed, size, width):
    group = np.random.default_rng(seed).normal(size=(size, width))
    group = np.vstack([group, group[0]])
    assert outlier_factors(group)[0] == pytest.approx(by_definition(group[1:], group[0], 20))


def test_factors_equal_those_of_pyod():
    from pyod.models import abod  # slow to load, so only here

    group, new = np.split(np.random.default_rng(0).normal(size=(80, 5)), [70])
    peer = abod.ABOD(n_neighbors=20, method="fast").fit(group)
    np.testing.assert_allclose(outlier_factors(group), -peer.decision_scores_)
    np.testing.assert_allclose(outlier_factors(group, new), -peer.decision_function(new))


def test_a_far_point_has_the_smallest_factor():
    group = np.vstack([np.random.default_rng(0).normal(size=(300, 3)), [9, 9, 9]])
    assert outlier_factors(group).argmin() == 300


@pytest.mark.parametrize("group", [np.zeros((0, 2)), np.eye(3), np.ones((40, 2))])
def test_points_without_distinct_neighbours_are_never_flagged(group):
    factors = outlier_factors(group)
    assert np.isinf(factors).all()
    assert not (factors < flag_threshold(factors)).any()
