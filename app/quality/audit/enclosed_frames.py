"""Audit frames that a range on the timeline has passed over.

Had they not been in the audit, they would have the range's label, so they do not stand for what is
still unlabeled. And the labels on either side tell the model their class.
"""

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.conditions import has_origin
from terralabel.app.labels.current import label_arrays
from terralabel.app.labels.origin import Origin
from terralabel.app.learning.tracks import tracks_of
from terralabel.app.pool.copies import kept_until_pool_changes
from terralabel.app.pool.recordings import has_recording
from terralabel.models.arrays import Integers
from terralabel.models.evaluation.audit import Flags
from terralabel.models.temporal.tracks import Track


def are_enclosed(db: Session, project: Project, audited: Integers, unlabeled: Integers) -> Flags:
    """For each of these ordinals: whether, both ways, a range comes before any unlabeled frame."""
    if not len(audited) or not has_recording(db, project):
        return np.zeros(len(audited), bool)
    is_ranged, is_open, is_enclosed = np.zeros((3, project.content_count), bool)
    is_ranged[label_arrays(db, project, len(is_ranged), has_origin(Origin.RANGE))[0]] = True
    is_open[unlabeled] = True
    for rows in (track.rows for track in (_tracks(db, project) if is_ranged.any() else ())):
        if len(marks := np.flatnonzero(is_ranged[rows] | is_open[rows])):
            places = np.arange(len(rows))
            # At either end of a recording, the one side stands for both.
            before = marks.take(marks.searchsorted(places, "right") - 1, mode="clip")
            after = marks.take(marks.searchsorted(places), mode="clip")
            is_enclosed[rows] |= is_ranged[rows[before]] & is_ranged[rows[after]]
    return np.asarray(is_enclosed[audited])


@kept_until_pool_changes
def _tracks(db: Session, project: Project) -> list[Track]:
    return tracks_of(db, project, project.content_count)
