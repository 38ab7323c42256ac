"""Any learner's answers for a pool, with the frames of its recordings informing each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from terralabel.models.arrays import Floats, Integers
from terralabel.models.learning.contract import Fit
from terralabel.models.learning.forest import vote_margin
from terralabel.models.learning.labels import Labels
from terralabel.models.temporal.chain import smoothed
from terralabel.models.temporal.tracks import Track, tracks_among

# How far a label stands in for its frame's prediction, in what it tells the frame's neighbours.
LABEL_TRUST = 0.99


def with_neighbours(fit: Fit, labels: Labels, tracks: Sequence[Track], size: int) -> Fit:
    """`labels` are those that `fit` learnt from, so no other label can reach an answer."""
    if not tracks:
        return fit
    columns = np.full(size, -1)
    columns[labels.rows] = np.searchsorted(fit.model.classes, labels.classes)

    def predict(rows: Integers | slice) -> tuple[Floats, Floats]:
        wanted, is_needed = np.arange(size)[rows], np.zeros(size, bool)
        is_needed[wanted] = True
        for track in [track for track in tracks if is_needed[track.rows].any()]:
            is_needed[track.rows] = True
        needed = np.flatnonzero(is_needed)
        probabilities, margin = informed(
            *fit.predict(needed), tracks_among(tracks, needed), columns[needed]
        )
        places = np.searchsorted(needed, wanted)
        return probabilities[places], margin[places]

    return replace(fit, predict=predict)


def informed(
    probabilities: Floats, margin: Floats, tracks: Sequence[Track], columns: Integers
) -> tuple[Floats, Floats]:
    """New probabilities and vote margins. `columns` has each row's label, or -1.

    A labeled row keeps the model's own answer, which is what can show that a label is wrong.
    """
    changed, changed_margin = probabilities.copy(), margin.copy()
    for track in tracks:
        own, known = probabilities[track.rows], columns[track.rows]
        told, free = own.copy(), known < 0
        told[~free] *= 1 - LABEL_TRUST
        told[~free, known[~free]] += LABEL_TRUST
        rows, answers = track.rows[free], smoothed(told, track.seconds)[free]
        changed[rows] = answers
        # As a shift, so that frames stay comparable with the pool's other samples.
        shift = vote_margin(answers) - vote_margin(own[free])
        changed_margin[rows] = (margin[rows] + shift).clip(0, 1)
    return changed, changed_margin
