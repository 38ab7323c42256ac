import numpy as np
from sklearn.datasets import make_blobs

from terralabel.models.clustering.outline import outline
from terralabel.models.clustering.partition import PartitionClustering


def test_each_leaf_is_one_stretch_with_its_most_typical_sample_first():
    X, y = make_blobs([100, 200, 300], centers=[[0, 0], [20, 0], [60, 0]], random_state=0)
    groups, order = outline(PartitionClustering().fit(X), X)
    assert sorted(order) == list(range(600))
    assert (groups[0].parent, groups[0].start, groups[0].stop) == (None, 0, 600)
    leaves = [group for group in groups if group.number not in {other.parent for other in groups}]
    assert sorted(leaf.stop - leaf.start for leaf in leaves) == [100, 200, 300]
    for leaf in leaves:
        rows = order[leaf.start : leaf.stop]
        assert len(set(y[rows])) == 1
        assert np.linalg.norm(X[rows] - X[rows].mean(axis=0), axis=1).argmin() == 0
