import numpy as np
import pytest

from terralabel.models.learning import Labels
from terralabel.models.learning.contract import Fit
from terralabel.models.learning.frames import with_neighbours
from terralabel.models.temporal.chain import smoothed
from terralabel.models.temporal.ranges import frame_ends, runs
from terralabel.models.temporal.tracks import Track, time_blocks

DRIVE = np.repeat(np.arange(40) % 4, 25)
SECONDS = np.arange(len(DRIVE), dtype=float)


def guesses(truth, *, repeats=1):
    """Calibrated probabilities. `repeats` frames in a row share their noise."""
    noise = np.random.default_rng(0).normal(size=(len(truth), 4))[np.arange(len(truth)) // repeats]
    odds = np.exp(1.5 * (1.5 * np.eye(4)[truth] + noise))
    return odds / odds.sum(axis=1, keepdims=True)


def accuracy(probabilities, truth):
    return (probabilities.argmax(axis=1) == truth).mean()


def test_a_drive_gains():
    own = guesses(DRIVE)
    assert accuracy(own, DRIVE) < 0.75
    assert accuracy(smoothed(own, SECONDS), DRIVE) > 0.93


@pytest.mark.parametrize("repeats", [1, 5])
def test_confidence_stays_honest_also_where_frames_repeat_their_mistakes(repeats):
    told = smoothed(guesses(DRIVE, repeats=repeats), SECONDS)
    assert told.max(axis=1).mean() < accuracy(told, DRIVE) + 0.03


def test_a_slide_show_is_left_as_it_is():
    own = guesses(np.random.default_rng(1).permutation(DRIVE))
    assert np.array_equal(smoothed(own, SECONDS), own)


def test_short_stretches_stay_if_the_model_is_sure_of_them():
    own = guesses(DRIVE)
    own[10], own[110:112], own[210] = [0.01, 0, 0, 0.99], [0.14, 0, 0, 0.86], [0.3, 0, 0, 0.7]
    assert smoothed(own, SECONDS)[[10, 110, 111, 210]].argmax(axis=1).tolist() == [3, 3, 3, 0]


def test_a_long_gap_cuts_a_frame_off_from_its_neighbours():
    own, apart = guesses(DRIVE), SECONDS + 1e5 * (SECONDS >= 10) + 1e5 * (SECONDS > 10)
    own[10] = [0.3, 0, 0, 0.7]
    assert smoothed(own, apart)[10] == pytest.approx(own[10], abs=1e-4)


def test_a_label_informs_its_neighbours_and_its_own_row_keeps_the_models_answer():
    own = guesses(DRIVE)
    own[20:30] = [0.5, 0.5, 0, 0]
    model = type("Model", (), {"classes": np.array([3, 5, 7, 9])})
    fit = Fit(model, lambda rows: (own[rows], np.zeros(len(own))[rows]))

    def answers(class_id, rows):
        labels = Labels(np.array([25]), np.array([class_id]), np.array([False]))
        track = Track(np.arange(len(own)), SECONDS)
        return with_neighbours(fit, labels, [track], len(own)).predict(rows)

    for column, class_id in enumerate([3, 5]):
        probabilities, margin = answers(class_id, np.array([26, 25, 24]))
        assert probabilities[[0, 2]].argmax(axis=1).tolist() == [column, column]
        assert probabilities[1].tolist() == [0.5, 0.5, 0, 0]
        assert margin[0] > 0.5 > margin[1]


def test_runs_end_where_the_class_changes_or_frames_are_missing():
    starts = np.array([0, 1, 2, 3, 10, 11.0])
    ends = frame_ends(starts)
    assert ends.tolist() == [1, 2, 3, 4, 11, 12]
    found = runs(np.array([7, 7, 8, 8, 8, 8]), starts, ends)
    assert found == [slice(0, 2), slice(2, 4), slice(4, 6)]


def test_neighbouring_frames_are_held_out_together():
    track = Track(np.array([9, 4, 7, 2, 5, 3]), np.arange(6.0))
    groups = time_blocks([track], np.array([2, 3, 4, 9, 20, 21]), 2)
    assert groups[2] == groups[3] != groups[0] == groups[1]
    assert len(set(groups)) == 4
