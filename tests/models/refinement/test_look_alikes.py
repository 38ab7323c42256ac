import numpy as np

from terralabel.models.refinement.look_alikes import look_alikes


def test_both_sides_are_shown_nearest_first_and_never_the_sample_itself():
    points, labeled = np.arange(30.0)[:, None], np.arange(18)
    doubted, claims, rivals = np.array([[0, 29], [0, 0], [2, 0]])
    assert look_alikes(points, labeled, labeled % 3, doubted, claims, rivals) == [
        [3, 6, 9, 12, 2, 5, 8, 11],
        [15, 12, 9, 6, 17, 16, 14, 13],
    ]
