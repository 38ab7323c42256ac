"""Run the taught pictures through the trunk, and pair their features with the teacher's answers."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.errors import Conflict
from terralabel.app.features.extraction import ADVICE, CHUNK
from terralabel.app.features.sets.pretrained import as_problem
from terralabel.app.quality.onnx_export.pictures import TaughtPicture
from terralabel.app.quality.onnx_export.teacher import NONE, Teacher
from terralabel.models.arrays import Floats, Integers
from terralabel.models.export.head import LEAST_ROWS, Lesson
from terralabel.models.export.trunk import Trunk

# Of a region project's cells, about this many teach.
CELLS = 8000

# A picture with the cells that teach; a whole sample is one cell.
Cells = tuple[TaughtPicture, Integers]
# Of those cells, by the turn of each copy, and under None of the picture itself.
Described = dict[int | None, Floats]


def prepare_lesson(
    context: JobContext,
    trunk: Trunk,
    teacher: Teacher,
    taught: Sequence[TaughtPicture],
    on_progress: Callable[[float], None],
) -> tuple[Lesson, Integers, int]:
    """The lesson, the ordinal in the middle of each of its rows, and how many files are lost."""
    ordinals = [_by_cell(each.picture.ordinals, trunk.grid or (1, 1)) for each in taught]
    cells = [_chosen(teacher, each, n, CELLS // len(taught) + 1) for n, each in enumerate(ordinals)]
    found = [each.stored for each in taught]
    due = [n for n, each in enumerate(taught) if each.due]
    batches = [[(taught[n], cells[n]) for n in some] for some in in_batches(due, CHUNK // 2)]
    results = (
        each for some in context.call_each(partial(_describe, trunk), batches) for each in some
    )
    for done, (number, described) in enumerate(zip(due, results, strict=True)):
        found[number] = described
        on_progress(done / len(due))

    kept = [n for n, each in enumerate(found) if None in each]
    lost = sum(len(each) <= len(t.turns) for each, t in zip(found, taught, strict=True))
    if 2 * len(kept) < len(taught):
        raise Conflict(f"It needs the images, and most of them cannot be read. {ADVICE}")
    if sum(len(cells[n]) for n in kept) < LEAST_ROWS:
        raise Conflict(f"It needs {LEAST_ROWS + 1} samples or more to learn from. Import more.")
    starts = np.cumsum([0, *(len(cells[n]) for n in kept)])
    copies = [
        (rows, start + np.arange(len(rows)))
        for n, start in zip(kept, starts, strict=False)
        for turn, rows in found[n].items()
        if turn is not None
    ]
    features = np.vstack([found[n][None] for n in kept])
    contents = np.vstack([ordinals[n][cells[n]] for n in kept])
    lesson = Lesson(
        features,
        *teacher.targets(contents),
        np.repeat(kept, np.diff(starts)),
        np.vstack([features[:0], *(rows for rows, _ in copies)]),
        np.concatenate([starts[:0], *(sources for _, sources in copies)]),
    )
    return lesson, np.sort(contents)[:, contents.shape[1] // 2], lost


def _by_cell(lattice: Integers, grid: tuple[int, int]) -> Integers:
    rows, columns = grid
    cells = lattice.reshape(rows, -1, columns, lattice.shape[1] // columns).swapaxes(1, 2)
    return cells.reshape(rows * columns, -1)


def _chosen(teacher: Teacher, ordinals: Integers, seed: int, count: int) -> Integers:
    """Of the cells that have an answer, labeled ones first."""
    order = np.random.default_rng(seed).permutation(len(ordinals))
    order = order[(teacher.answers[ordinals[order]] != NONE).any(axis=1)]
    is_labeled = teacher.is_labeled[ordinals[order]].mean(axis=1) > 0.5
    return np.asarray(order[np.argsort(~is_labeled, kind="stable")[:count]])


def _describe(trunk: Trunk, batch: Sequence[Cells]) -> list[Described]:
    from terralabel.models.outside.alterations import altered_copy

    found = []
    for taught, cells in batch:
        found.append(described := dict(taught.stored))
        if (pixels := taught.picture.pixels()) is None:
            continue
        for turn in taught.due:
            image = pixels if turn is None else altered_copy(pixels, max(trunk.size), turn)
            with as_problem():
                described[turn] = trunk.features(image)[cells]
    return found
