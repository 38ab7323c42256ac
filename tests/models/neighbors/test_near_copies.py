import numpy as np

from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index
from terralabel.models.neighbors.near_copies import near_copy_families


def test_a_burst_is_one_family_and_distinct_samples_are_in_none():
    rng = np.random.default_rng(0)
    distinct = rng.normal(size=(300, 20))
    burst = distinct[7] + rng.normal(0, 0.01, (5, 20))
    families = near_copy_families(build_index(Features(np.vstack([distinct, burst]).astype("f4"))))
    assert families == dict.fromkeys([7, *range(300, 305)], 7)
