"""A project's recordings, as the learner takes them."""

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.recordings import frames_of, recordings_of
from terralabel.models.temporal.tracks import Track


def tracks_of(db: Session, project: Project, size: int) -> list[Track]:
    """Of the first `size` contents. Frames that are cut into regions have none."""
    tracks = []
    for recording in recordings_of(db, project):
        frames = [f for f in frames_of(db, recording) if f.ordinal is not None and f.ordinal < size]
        if frames:
            rows, seconds = [f.ordinal for f in frames], [f.time for f in frames]
            tracks.append(Track(np.array(rows), np.array(seconds, float)))
    return tracks
