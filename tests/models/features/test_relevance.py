import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.preprocessing import scale

from terralabel.models.features.relevance import LEAST_WEIGHT, feature_weights


@pytest.mark.parametrize("copies", [1, 20])
def test_noise_columns_weigh_less_even_among_near_duplicates(copies):
    rng = np.random.default_rng(0)
    informative = rng.normal(size=(70, 3)) @ rng.normal(size=(3, 40))
    scenes = np.hstack([informative, rng.normal(size=(70, 10))]).repeat(copies, 0)
    weights = feature_weights(scale(scenes + rng.normal(0, 0.02, scenes.shape)))
    assert np.median(weights[:40]) > 0.7
    assert np.median(weights[40:]) < 0.2


@given(arrays(float, st.tuples(st.integers(1, 40), st.integers(0, 5)), elements=st.floats(-5, 5)))
def test_weights_stay_in_range(values):
    weights = feature_weights(values)
    assert weights.shape == (values.shape[1],)
    assert ((weights >= np.float32(LEAST_WEIGHT)) & (weights <= 1)).all()
