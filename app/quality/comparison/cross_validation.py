"""The comparison job: cross-validate classifiers on the project's labels, with shared folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from terralabel.app.core.arrays import pack_arrays
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.jobs.processes import Crashed
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.settings import Settings
from terralabel.app.core.workspace import workspace_at
from terralabel.app.errors import Problem, Unavailable
from terralabel.app.features.extraction import describe_missing
from terralabel.app.features.index import required_index
from terralabel.app.features.vocabularies import descriptor_keys
from terralabel.app.labels.current import label_digest, training_labels
from terralabel.app.learning.recipes import IndexPruned, open_pool
from terralabel.app.learning.requests import known_classifier
from terralabel.app.learning.tracks import tracks_of
from terralabel.app.pool.groups.membership import group_ids
from terralabel.app.quality.comparison.results import Summary, scores
from terralabel.app.quality.comparison.tables import Comparison
from terralabel.models.arrays import Floats, Integers
from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.evaluation.cross_validation import HeldOut, cross_validate
from terralabel.models.evaluation.folds import shared_folds
from terralabel.models.learning import Labels
from terralabel.models.learning.contract import DescribedPool, Learner
from terralabel.models.temporal.tracks import time_blocks

COMPARISON = "comparison"
MOST_LABELS = 5_000
# Up to here, five folds are cheap and holding out a third would cost too much accuracy.
FEW_LABELS = 400
TIME_BLOCKS = 10
REPEATS = 2
DESCRIBING = 0.15

# A classifier's name, and the keys of the descriptors that it reads.
Entrant = tuple[str, tuple[str, ...]]


def request_comparison(db: Session, project: Project, names: Sequence[str] | None) -> Job:
    wanted = set(map(known_classifier, names or CLASSIFIERS))
    ordered = [name for name in CLASSIFIERS if name in wanted]
    return enqueue(db, project.id, COMPARISON, {"classifiers": ordered})


def can_compare(labels: Labels) -> bool:
    """Then every fold has two classes to train on."""
    return bool(np.sum(np.unique(labels.classes, return_counts=True)[1] >= 2) >= 2)


def compare(context: JobContext) -> dict[str, Any]:
    with context.read() as (db, project):
        record = required_index(db, project.id)
        every, groups = (
            training_labels(db, project, record.size),
            group_ids(db, project, record.size),
        )
        tracks = tracks_of(db, project, record.size)
    if not can_compare(every):
        raise Problem("A comparison needs two classes with two labels each. Label some more.")
    labels = _some(every, np.sort(np.random.default_rng(0).permutation(len(every))[:MOST_LABELS]))
    # Labels that all lie in one group can only be split one by one, or frames by their time.
    groups = groups[labels.rows] if groups is not None and np.ptp(groups[labels.rows]) else None
    together = time_blocks(tracks, labels.rows, TIME_BLOCKS) if groups is None else groups
    n_folds = 5 if len(labels) <= FEW_LABELS else 3
    folds = shared_folds(labels.classes, together, n_folds=n_folds, repeats=REPEATS)

    context.report(0, "Describing the labeled images", always=True)
    entrants, outcomes = _prepare(context, labels)
    validate = partial(_validate, context.workspace.settings, record.id, labels, folds)
    context.report(DESCRIBING, f"Tested 0 of {len(entrants)} classifiers", always=True)
    for done, ((name, _), outcome) in enumerate(context.map(validate, entrants), 1):
        died = "Its process died three times, perhaps for lack of memory."
        outcomes[name] = died if isinstance(outcome, Crashed) else outcome
        progress = DESCRIBING + (1 - DESCRIBING) * done / len(entrants)
        context.report(progress, f"Tested {done} of {len(entrants)} classifiers", always=True)

    summary = Summary(
        labels=len(labels),
        labels_left_out=len(every) - len(labels),
        grid_labels=int(labels.bulk.sum()),
        groups=0 if groups is None else len(np.unique(groups)),
        folds=int(folds.max()) + 1,
        repeats=REPEATS,
        classifiers=scores(outcomes),
    ).model_dump()
    arrays: dict[str, Any] = {"ordinals": labels.rows, "truth": labels.classes}
    for name, outcome in outcomes.items():
        if isinstance(outcome, HeldOut):
            arrays[f"{name}.predictions"] = outcome.predictions[0]
            arrays[f"{name}.kappa_error"] = outcome.kappa_error
    stored = Comparison(
        label_digest=label_digest(every), summary=summary, arrays=pack_arrays(arrays)
    )
    with context.write() as (db, project):
        if old := db.get(Comparison, project.id):
            db.delete(old)
            db.flush()
        stored.project_id = project.id
        db.add(stored)
    return summary


def _some(labels: Labels, positions: Integers) -> Labels:
    return Labels(labels.rows[positions], labels.classes[positions], labels.bulk[positions])


def _prepare(context: JobContext, labels: Labels) -> tuple[list[Entrant], dict[str, HeldOut | str]]:
    """The classifiers whose descriptors could be had, and why not for the rest."""
    entrants: list[Entrant] = []
    refused: dict[str, HeldOut | str] = {}
    names = context.params["classifiers"]
    for position, name in enumerate(names):

        def report(done: float, before: int = position) -> None:
            context.report(
                DESCRIBING * (before + done) / len(names), "Describing the labeled images"
            )

        try:
            keys = descriptor_keys(context, CLASSIFIERS[name].descriptors)
            describe_missing(context, keys, labels.rows, report, strict=True)
            entrants.append((name, keys))
        except Unavailable:
            raise
        except Problem as reason:
            refused[name] = str(reason)
    return entrants, refused


@dataclass
class _AsEstimator:
    """A learner in the shape that `cross_validate` takes. A sample is a position in `labels`."""

    learner: Learner
    pool: DescribedPool
    labels: Labels
    seed: int

    def fit(self, positions: Integers, _classes: Integers) -> Self:
        self._fit = self.learner.fit(self.pool, _some(self.labels, positions), self.seed)
        return self

    def predict(self, positions: Integers) -> Integers:
        probabilities, _ = self._fit.predict(self.labels.rows[positions])
        winners: Integers = self._fit.model.classes[probabilities.argmax(axis=1)]
        return winners

    def predict_members(self, positions: Integers) -> Integers:
        members = self._fit.members(self.labels.rows[positions])
        return self.predict(positions)[None] if members is None else members


def _preloaded(pool: DescribedPool, rows: Integers) -> DescribedPool:
    """With the descriptors of these rows read once, so that no fold is timed for reading them."""
    rows = np.sort(rows)
    blocks = pool.descriptors(rows)

    def descriptors(some: Integers) -> list[Floats]:
        return [block[np.searchsorted(rows, some)] for block in blocks]

    return DescribedPool(pool.index, descriptors)


def _validate(
    settings: Settings, index_id: int, labels: Labels, folds: Integers, entrant: Entrant
) -> HeldOut | str:
    """The held-out predictions, or why there are none."""
    name, descriptors = entrant
    try:
        pool = _preloaded(open_pool(workspace_at(settings), index_id, descriptors), labels.rows)
        make = partial(_AsEstimator, CLASSIFIERS[name].learner(), pool, labels)
        return cross_validate(make, np.arange(len(labels)), labels.classes, folds)
    except (IndexPruned, OperationalError):
        raise
    except Exception as cause:  # whatever stops one classifier, the others go on
        return f"It cannot learn from these labels: {str(cause) or type(cause).__name__}"
