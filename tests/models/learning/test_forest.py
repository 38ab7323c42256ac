import numpy as np
import pytest

from terralabel.models.learning.forest import TREES, grow_forest, vote_margin
from tests.models.pools import blobs

NO_SCORES = np.zeros((600, 4), np.float32)


def grown(rows, targets, seed=0):
    return grow_forest(NO_SCORES, rows, targets, (0, 4), np.random.default_rng(seed))


def test_margin_is_the_top_share_minus_the_second():
    votes = np.array([[0.2, 0.5, 0.3], [0.5, 0.5, 0], [0, 0, 1]])
    assert vote_margin(votes) == pytest.approx([0.2, 0, 1])


def test_unseen_votes_do_not_know_a_samples_own_label():
    rows, _ = blobs()
    noise = np.random.default_rng(1).integers(4, size=600)
    forest, unseen = grown(rows, noise)
    assert (forest.votes(NO_SCORES, rows).argmax(axis=1) == noise).mean() > 0.99
    assert (unseen.argmax(axis=1) == noise).mean() < 0.33


def test_a_missing_value_can_itself_tell_the_class():
    rows = np.random.default_rng(0).random((600, 1), np.float32)
    targets = np.arange(600) % 2
    rows[targets == 1] = np.nan
    assert (grown(rows, targets)[1].argmax(axis=1) == targets).mean() > 0.95


@pytest.mark.parametrize("count", [0, 1, 20, TREES])
def test_joined_forests_vote_in_proportion(count):
    rows, truth = blobs(spread=0.1)
    ours, theirs = grown(rows, truth)[0], grown(rows, (truth + 1) % 4, seed=1)[0]
    votes = ours.joined(theirs, count).votes(NO_SCORES, rows)
    assert votes[np.arange(600), truth].mean() == pytest.approx(1 - count / TREES, abs=0.005)
