"""The card's figures. All but those of held-out groups come from running the file itself."""

import time
import timeit
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.exchange.model_files.model_card import CardAlteration, CardFigure, ModelCard
from terralabel.app.quality.onnx_export.pictures import PoolPicture, Syllabus
from terralabel.app.quality.onnx_export.teacher import NONE, Teacher
from terralabel.models.arrays import Integers
from terralabel.models.evaluation.folds import shared_folds
from terralabel.models.export.head import LEAST_ROWS, Lesson, fit_head
from terralabel.models.export.trunk import IMAGE
from terralabel.models.features.deep import runtime
from terralabel.models.outside.changes import changed

# The names of `CHANGES`, with their titles.
ALTERATIONS = {
    "JPEG 95": "JPEG at quality 95",
    "JPEG 75": "JPEG at quality 75",
    "twice": "Twice the size",
    "half": "Half the size",
    "70% light": "70% of the light",
    "blur": "Blurred",
    "balance": "Other white balance",
    "motion": "Motion blur",
}
# This many of the held-out pictures are altered too.
ALTERED = 40
FRAMES = (640, 480), (1280, 720), (1920, 1080)
TIMED = 5
FOLDS = 3


class Seen(NamedTuple):
    """Classes and flags at a picture's lattice, unaltered and then under any alterations."""

    picture: PoolPicture
    classes: Integers
    unfamiliar: Integers
    at_audit: Integers


def measure(
    context: JobContext,
    card: ModelCard,
    file: Path,
    teacher: Teacher,
    syllabus: Syllabus,
    on_progress: Callable[[float], None],
) -> None:
    """Fills in the card."""
    asked = [(picture, n < ALTERED) for n, picture in enumerate(syllabus.held_out)]
    asked += [(picture, False) for picture in syllabus.audited]
    runs, seen = np.cumsum([1 + len(ALTERATIONS) * altered for _, altered in asked]), []
    for some in context.call_each(partial(_run, file), in_batches(asked, 4)):
        seen += some
        on_progress(runs[len(seen) - 1] / runs[-1])
    card.unreadable += seen.count(None)
    held_out = [each for each in seen[: len(syllabus.held_out)] if each]
    if held_out:
        trials = None if card.per_pixel else len(held_out)
        card.agreement = CardFigure.of(_agreement(teacher, held_out, 0), len(held_out), trials)
    if altered := [each for each in held_out if len(each.classes) > 1]:
        card.altered = len(altered)
        card.alterations = [
            CardAlteration(
                name=title,
                agreement=_agreement(teacher, altered, n),
                unfamiliar=_answered(teacher, altered, [s.unfamiliar[n] for s in altered]).mean(),
            )
            for n, title in enumerate(["Unaltered", *ALTERATIONS.values()])
        ]
    if audited := [each for each in seen[len(syllabus.held_out) :] if each]:
        truth, served, weights = np.vstack([each.picture.audit for each in audited]).T[2:]
        ours, weights = np.concatenate([each.at_audit for each in audited]), weights / weights.sum()
        # Kish's effective sample size, since audit points are drawn with unequal chances.
        card.audit = CardFigure.of(weights @ (ours == truth), len(truth), 1 / (weights @ weights))
        card.server_audit = float(weights @ (served == truth))
    card.milliseconds = context.call(_milliseconds, file)


def _answered(teacher: Teacher, seen: Sequence[Seen], values: Sequence[Integers]) -> Integers:
    """The values at the points for which the server has an answer."""
    answers = teacher.answers[np.stack([each.picture.ordinals for each in seen])]
    return np.asarray(np.stack(values)[answers != NONE])


def _agreement(teacher: Teacher, seen: Sequence[Seen], alteration: int) -> float:
    agrees = [each.classes[alteration] == teacher.answers[each.picture.ordinals] for each in seen]
    return float(_answered(teacher, seen, agrees).mean())


def _run(file: Path, asked: Sequence[tuple[PoolPicture, bool]]) -> list[Seen | None]:
    return [_seen(_session(file), *each) for each in asked]


def _seen(session: Any, picture: PoolPicture, is_altered: bool) -> Seen | None:
    if (pixels := picture.pixels()) is None:
        return None
    images = [pixels, *(changed(pixels, name) for name in ALTERATIONS if is_altered)]
    y, x = ((np.arange(count) + 0.5) / count for count in picture.ordinals.shape)
    classes, flags = [], []
    for image in images:
        probabilities, unfamiliar = session.run(None, {IMAGE: image})
        best = probabilities.argmax(axis=-1)
        classes.append(_at(best, y[:, None], x))
        flags.append(_at(unfamiliar, y[:, None], x))
        if image is pixels:
            at_audit = _at(best, *picture.audit.T[:2])
    return Seen(picture, np.array(classes), np.array(flags), at_audit)


def _at(values: Any, y: Any, x: Any) -> Any:
    """At fractions of the height and the width. A single value holds everywhere."""
    height, width = (values := np.atleast_2d(values)).shape
    return values[(y * height).astype(int), (x * width).astype(int)]


def _milliseconds(file: Path) -> dict[str, float]:
    """The thread's own time, so that other work on the machine hardly counts."""
    session, found = _session(file), {}
    for width, height in FRAMES:
        frame = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
        run = partial(session.run, None, {IMAGE: frame})
        # Several runs at a time, since Windows counts a thread's time in steps of 16 ms.
        seconds = min(timeit.repeat(run, timer=time.thread_time, repeat=2, number=TIMED))
        found[f"{width} × {height}"] = round(1000 * seconds / TIMED, 1)
    return found


@lru_cache(maxsize=1)
def _session(file: Path) -> Any:
    return runtime.start(file.read_bytes(), threads=1, gpu=False)


def on_held_out_groups(
    context: JobContext, lesson: Lesson, ordinals: Integers, teacher: Teacher, object_columns: slice
) -> CardFigure | None:
    """Each label is answered by a head that was taught nothing of its group."""
    if teacher.groups is None:
        return None
    groups, is_labeled = teacher.groups[ordinals], teacher.is_labeled[ordinals]
    if len(np.unique(groups[is_labeled])) < 2:
        return None
    fold_of = shared_folds(np.zeros(len(groups)), groups, n_folds=FOLDS, repeats=1)[0]
    folds = [fold_of == fold for fold in np.unique(fold_of[is_labeled])]
    folds = [each for each in folds if (~each).sum() >= LEAST_ROWS]
    work = ((lesson.of(~each), lesson.features[each & is_labeled]) for each in folds)
    answers = np.full(len(ordinals), NONE)
    found = context.call_each(partial(_answers, object_columns), work)
    for fold, theirs in zip(folds, found, strict=True):
        answers[fold & is_labeled] = teacher.known[theirs]
    tested = np.flatnonzero(answers != NONE)
    # A region may lie in several cells.
    tested = tested[np.unique(ordinals[tested], return_index=True)[1]]
    is_right = answers[tested] == teacher.answers[ordinals[tested]]
    return CardFigure.of(is_right.mean(), len(tested)) if len(tested) else None


def _answers(object_columns: slice, work: tuple[Lesson, Any]) -> Any:
    return fit_head(work[0], object_columns).scores(work[1]).argmax(axis=1)
