import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terralabel.models.evaluation.audit import (
    clustered_accuracy,
    remainder_weights,
    weighted_accuracy,
)
from terralabel.models.evaluation.forecast import forecast_gain
from terralabel.models.evaluation.intervals import wilson

CONFIDENCES = st.lists(st.sampled_from([0.2, 0.5, 0.7, 0.9, 1.0]), max_size=30).map(np.array)


def test_equal_weights_give_wilsons_interval():
    found = weighted_accuracy(np.arange(100) < 90, np.ones(100, bool), np.full(100, 0.01))
    assert (found.value, found.low, found.high) == pytest.approx((0.9, 0.826, 0.945), abs=1e-3)


def test_one_unlucky_error_does_not_rule_out_a_nearly_flawless_pool():
    found = weighted_accuracy(np.arange(100) > 0, np.ones(100, bool), np.ones(100))
    assert wilson(99, 100)[1] < 0.999 < found.high == pytest.approx(1 + np.log(0.95) / 100)


def test_skips_widen_the_interval_to_both_extremes():
    right, answered = np.arange(100) < 80, np.arange(100) < 90
    found = weighted_accuracy(right, answered, np.ones(100))
    assert (found.low, found.high) == pytest.approx((wilson(80, 100)[0], wilson(90, 100)[1]))
    assert (found.value, found.count) == (pytest.approx(80 / 90), 90)
    assert weighted_accuracy(right, np.zeros(100, bool), np.ones(100)) is None


@given(CONFIDENCES.filter(len), CONFIDENCES)
def test_weights_sum_to_one_and_are_equal_for_equal_confidence(audited, remainder):
    weights = remainder_weights(audited, remainder)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert all(np.ptp(weights[audited == value]) < 1e-12 for value in audited)


def test_the_interval_still_covers_once_the_doubtful_samples_have_left_the_pool():
    rng, covered, plainly_covered = np.random.default_rng(0), [], []
    for _ in range(200):
        confidence = rng.beta(3, 0.5, 3000)
        right = rng.random(3000) < confidence
        left = 200 + np.flatnonzero(confidence[200:] > 0.8)
        weights = remainder_weights(confidence[:200], confidence[left])
        found = weighted_accuracy(right[:200], np.ones(200, bool), weights)
        covered.append(found.low <= right[left].mean() <= found.high)
        plainly_covered.append(right[left].mean() <= wilson(right[:200].sum(), 200)[1])
    assert np.mean(covered) >= 0.93
    assert np.mean(plainly_covered) < 0.1


def test_groups_that_fail_together_count_for_fewer_samples():
    right = np.arange(200) < 160
    together = clustered_accuracy(right, np.arange(200) // 20)
    apart = clustered_accuracy(right, np.arange(200))
    assert together.value == apart.value == 0.8
    assert (apart.low, apart.high) == pytest.approx(wilson(160, 200), abs=0.002)
    assert together.high - together.low > 4 * (apart.high - apart.low)


def test_the_forecast_follows_a_power_law_and_a_flat_curve_promises_nothing():
    sizes, luck = np.array([25, 50, 100, 200]), np.linspace(0, 1, 2000)
    weights = np.full(2000, 1 / 2000)
    gain = forecast_gain(sizes, luck > 2 / np.sqrt(sizes)[:, None], weights, 100)
    assert gain.low < gain.value < gain.high
    assert gain.value == pytest.approx(2 / 200**0.5 - 2 / 300**0.5, rel=0.05)
    assert forecast_gain(sizes, np.tile(luck > 0.1, (4, 1)), weights, 100).high < 1e-9
    assert forecast_gain(sizes[:2], np.ones((2, 2000), bool), weights, 100) is None
