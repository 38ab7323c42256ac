import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terralabel.models.evaluation.areas import estimate_areas


def test_the_worked_example_of_olofsson_et_al():
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    mapped, true = np.divmod(np.repeat(np.arange(16), counts.ravel()), 4)
    found = estimate_areas(np.array([200_000, 150_000, 3_200_000, 6_450_000]) * 0.09, mapped, true)
    assert (found.accuracy, found.accuracy_margin) == pytest.approx((0.9465, 0.0185), abs=5e-5)
    assert found.areas == pytest.approx([21_158, 11_686, 285_770, 581_386], abs=0.5)
    assert found.margins == pytest.approx([6_158, 3_756, 15_510, 16_282], abs=0.5)


def test_a_sample_without_errors_leaves_doubt_and_an_unsampled_class_leaves_all_of_it():
    same = np.repeat([0, 1], 20)
    found = estimate_areas(np.array([100.0, 100.0]), same, same)
    assert found.margins.tolist() == [0, 0]
    assert found.low == pytest.approx([83.9, 83.9], abs=0.1)
    found = estimate_areas(np.array([100.0, 100.0, 5.0]), same, same)
    assert np.isnan(found.margins).all()
    assert (found.areas[2], found.low[2]) == (5, 0)


@pytest.mark.parametrize(("drawn", "rest"), [(30, 3000), (200, 3000), (200, 20)])
def test_intervals_hold_the_truth_when_large_units_are_mapped_worse(drawn, rest):
    random, held = np.random.default_rng(0), []
    for _ in range(200):
        size = random.uniform(0.2, 2, drawn + rest)
        true = random.choice(3, len(size), p=[0.7, 0.25, 0.05])
        mapped = np.where(random.random(len(size)) < 0.1 * size**2, (true + 1) % 3, true)
        areas, squares = (np.bincount(mapped[drawn:], size[drawn:] ** k, 3) for k in (1, 2))
        units = areas**2 / np.maximum(squares, 1e-9)
        found = estimate_areas(areas, mapped[:drawn], true[:drawn], size[:drawn], units)
        truth = np.bincount(true[drawn:], size[drawn:], 3)
        held.append((found.low <= truth) & (truth <= found.high))
    assert np.mean(held, axis=0).min() >= 0.92


@given(
    st.lists(st.integers(0, 1000), min_size=3, max_size=3),
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(0, 9)), max_size=30),
)
def test_estimates_add_up_to_the_map_and_lie_in_their_intervals(areas, draws):
    mapped, true, weights = np.array(draws, int).reshape(-1, 3).T
    found = estimate_areas(np.array(areas, float), mapped, true, weights.astype(float))
    assert found.areas.sum() == pytest.approx(sum(areas))
    assert ((found.low <= found.areas) & (found.areas <= found.high + 1e-9)).all()
