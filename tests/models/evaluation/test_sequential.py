import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terralabel.models.evaluation.sequential import (
    HOPELESS,
    Outcome,
    SequentialTest,
    attempt_risk,
    design_test,
)


def pass_chance(test, error):
    """Exactly, by following the chance of every count of errors from draw to draw."""
    alive, passed = np.array([1.0]), 0.0
    for draws in range(1, test.cap + 1):
        alive = np.convolve(alive, [1 - error, error])
        evidence = test.log_evidence(np.arange(draws + 1), draws)
        passed += alive[evidence >= -np.log(test.risk)].sum()
        alive[(evidence >= -np.log(test.risk)) | (evidence <= np.log(HOPELESS))] = 0
    return passed


def test_97_clean_labels_pass_and_96_do_not():
    test = SequentialTest(0.05, 0.02, 0.05)
    assert test.judge([False] * 96, 600) == Outcome("running", 96, 0)
    assert test.judge([False] * 97 + [True] * 50, 600) == Outcome("passed", 97, 0)


def test_it_fails_early_when_hopeless_and_else_at_the_cap():
    test = SequentialTest(0.05, 0.02, 0.05)
    assert test.judge([True] * 10, 600) == Outcome("failed", 4, 4)
    assert test.judge(np.arange(900) % 30 == 0, 600) == Outcome("failed", 600, 20)
    assert test.judge([], 600) == Outcome("running", 0, 0)


@pytest.mark.parametrize("expected", [0, 0.02, 0.05])
def test_a_pool_at_the_bound_passes_at_most_as_often_as_allowed_over_all_retries(expected):
    chances = [pass_chance(design_test(0.05, 0.95, n, expected), 0.05) for n in range(1, 7)]
    assert 0.045 < sum(chances) <= 0.05


def test_a_pool_as_good_as_expected_nearly_always_passes():
    assert pass_chance(design_test(0.05, 0.95, 1, 0.02), 0.02) > 0.92


@given(st.lists(st.booleans(), max_size=60), st.lists(st.booleans(), max_size=60))
def test_later_draws_never_change_a_decision(first, later):
    test = design_test(0.3, 0.8, 1, 0.1)
    outcome = test.judge(first, test.cap)
    assert outcome.state == "running" or test.judge(first + later, test.cap) == outcome


def test_attempts_halve_the_risk_and_impossible_terms_are_refused():
    assert [attempt_risk(0.95, n) for n in (1, 2)] == pytest.approx([0.025, 0.0125])
    with pytest.raises(ValueError, match="alternative < bound"):
        SequentialTest(0.05, 0.05, 0.05)
