"""A model's answers for the frames of recordings outside the pool. No database is involved."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import NoReturn

import numpy as np

from terralabel.app.errors import Problem
from terralabel.app.learning.inference import Classified
from terralabel.app.readers.items import Item
from terralabel.app.readers.recordings.names import frame_name, split_frame_name
from terralabel.models.arrays import Floats
from terralabel.models.temporal.chain import smoothed
from terralabel.models.temporal.ranges import frame_ends, runs

# So many frames inform each other at a time, which keeps memory flat.
WINDOW = 10_000

# Hears a file's name, and what is wrong with it.
Listener = Callable[[str, str], None]


@dataclass(frozen=True)
class TimeRange:
    """Seconds of one class. `confidence` is its frames' mean; `unfamiliar` says that most are."""

    recording: str
    start: float
    end: float
    class_name: str
    confidence: float
    unfamiliar: bool
    frames: int
    model: int


def refuse(name: str, reason: str) -> NoReturn:
    raise Problem(f"“{name}” cannot be classified: {reason}.") from None


def readable(items: Iterable[Item], on_fault: Listener, on_damage: Listener) -> Iterator[Item]:
    """`on_damage` hears of a recording that gave some frames, `on_fault` of all other faults."""
    last = None
    for item in items:
        if not item.fault:
            last = item.name
            yield item
        elif last and (frame := split_frame_name(last)) and frame[0] == item.name:
            on_damage(item.name, item.fault)
        else:
            on_fault(item.name, item.fault)


def informed(answers: Iterable[Classified]) -> Iterator[Classified]:
    """Neighbouring frames inform each other. Other samples, regions too, pass as they are."""
    for recording, some in _by_recording(answers):
        if recording is None:
            yield from some
            continue
        while frames := list(islice(some, WINDOW)):
            yield from _smoothed(frames)


def time_ranges(answers: Iterable[Classified]) -> Iterator[TimeRange]:
    """The runs of one class among the whole frames of `answers`. Other samples have none."""
    for recording, some in _by_recording(answers):
        if recording is None:
            continue
        facts = [(_time(a), a.class_name, a.confidence, a.unfamiliar, a.model) for a in some]
        starts, names, confidence, unfamiliar, models = map(np.array, zip(*facts, strict=True))
        ends = frame_ends(starts)
        for run in runs(np.unique(names, return_inverse=True)[1], starts, ends):
            yield TimeRange(
                recording,
                float(starts[run.start]),
                round(float(ends[run.stop - 1]), 3),
                facts[run.start][1],
                round(float(confidence[run].mean()), 4),
                bool(unfamiliar[run].mean() > 0.5),
                run.stop - run.start,
                int(models[0]),
            )


def _by_recording(
    answers: Iterable[Classified],
) -> Iterator[tuple[str | None, Iterator[Classified]]]:
    """Where time goes back, another file of the same name has begun."""
    latest, restarts = -1.0, 0

    def recording_of(answer: Classified) -> tuple[str | None, int]:
        nonlocal latest, restarts
        frame = split_frame_name(answer.name)
        if frame is None or frame_name(*frame) != answer.name:
            return None, 0
        latest, restarts = frame[1], restarts + (frame[1] <= latest)
        return frame[0], restarts

    return ((name, some) for (name, _), some in groupby(answers, recording_of))


def _time(frame: Classified) -> float:
    return (split_frame_name(frame.name) or ("", 0.0))[1]


def _smoothed(frames: list[Classified]) -> Iterator[Classified]:
    classes = list(frames[0].probabilities)
    table: Floats = np.array([list(frame.probabilities.values()) for frame in frames])
    # A class without labels has the same share in every frame, and keeps it.
    if (known := np.ptp(table, axis=0) > 0).any():
        share = table[:, known].sum(axis=1, keepdims=True)
        seconds = np.array([_time(frame) for frame in frames])
        table[:, known] = share * smoothed(table[:, known] / share, seconds)
    for frame, row in zip(frames, table.round(6), strict=True):
        by_class, best = dict(zip(classes, row.tolist(), strict=True)), classes[row.argmax()]
        yield replace(frame, class_name=best, confidence=by_class[best], probabilities=by_class)
