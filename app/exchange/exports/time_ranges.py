"""The pool's recordings as ranges of time, each of one class."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from terralabel.app.exchange.exports.formats import ExportFormat
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.recordings import frames_of, recordings_of
from terralabel.app.pool.tables import Recording
from terralabel.app.readers.recordings.names import split_frame_name
from terralabel.app.readers.sheets.formulas import inert
from terralabel.models.temporal.ranges import runs

HEADER = [
    "recording",
    "start",
    "end",
    "class",
    "confidence",
    "frames",
    "labeled",
    "model",
    "source_name",
]


def write_ranges(snapshot: Snapshot) -> Iterator[bytes]:
    """A label stands in for its frame's prediction. Unusable frames are in no range."""
    answers = {
        a.sample: a for batch in snapshot.batches() for a in batch if split_frame_name(a.name)
    }

    def rows(recording: Recording) -> Iterator[tuple[Any, ...]]:
        frames = frames_of(snapshot.db, recording)
        said = [answers[frame.sample_id or 0] for frame in frames]
        classes = np.unique([each.class_name or "" for each in said], return_inverse=True)[1]
        starts, ends = np.array([(frame.time, frame.until) for frame in frames]).T
        for run in runs(classes, starts, ends):
            if name := (some := said[run])[0].class_name:
                yield (
                    inert(recording.name),
                    frames[run.start].time,
                    frames[run.stop - 1].until,
                    inert(name),
                    round(sum(each.confidence or 0 for each in some) / len(some), 4),
                    len(some),
                    sum(each.source == "human" for each in some),
                    snapshot.model,
                    inert(some[0].source_name),
                )

    (writer := csv.writer(text := io.StringIO())).writerow(HEADER)
    for recording in recordings_of(snapshot.db, snapshot.project):
        writer.writerows(rows(recording))
    yield text.getvalue().encode()


TIME_RANGES = ExportFormat(
    "ranges",
    "Time ranges",
    "Each recording as stretches of one class, with their start, end and confidence, as CSV.",
    ".csv",
    "text/csv",
    write_ranges,
    lambda db, project: bool(
        recordings_of(db, project) and not reading_of(db, project).region_size
    ),
)
