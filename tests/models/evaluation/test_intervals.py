import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from terralabel.models.evaluation.intervals import wilson


def test_ninety_of_a_hundred():
    assert wilson(90, 100) == pytest.approx((0.826, 0.945), abs=5e-4)


@given(st.integers(0, 500), st.integers(0, 500), st.sampled_from([0.8, 0.95, 0.99]))
def test_agrees_with_scipy_and_holds_the_observed_rate(right, wrong, confidence):
    trials = max(right + wrong, 1)
    low, high = wilson(right, trials, confidence)
    expected = binomtest(right, trials).proportion_ci(confidence, method="wilson")
    assert (low, high) == pytest.approx(tuple(expected), abs=1e-9)
    assert 0 <= low <= right / trials <= high <= 1


def test_no_trials_say_nothing():
    assert wilson(0, 0) == (0.0, 1.0)


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="5 successes cannot come from 3"):
        wilson(5, 3)
