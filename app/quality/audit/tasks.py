"""The job that refits the model on parts of the labels and scores each fit on the audit.

The earliest labels give the learning curve. All labels but some groups' give the accuracy on
groups that the model has never had a label from.
"""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from terralabel.app.core.jobs.context import JobContext, Task
from terralabel.app.core.settings import Settings
from terralabel.app.core.workspace import workspace_at
from terralabel.app.errors import Problem
from terralabel.app.features.index import required_index
from terralabel.app.features.tables import IndexRecord
from terralabel.app.labels.current import training_labels
from terralabel.app.learning.recipes import Recipe, current_recipe
from terralabel.app.learning.versions import classifier_of
from terralabel.app.pool.groups.membership import group_ids, rule_digest
from terralabel.app.quality.audit.accuracy import LEAST_ANSWERS
from terralabel.app.quality.audit.evidence import Evidence, gather_evidence
from terralabel.app.quality.random_sample import audit_sample
from terralabel.models.arrays import Integers
from terralabel.models.evaluation.audit import Flags, clustered_accuracy, weighted_accuracy
from terralabel.models.evaluation.forecast import forecast_gain
from terralabel.models.learning import Labels

CURVE = "curve"
MORE_LABELS = 100
FEWEST_LABELS = 5
FOLDS = 5


def measure_curve(context: JobContext) -> dict[str, Any]:
    with context.read() as (db, project):
        record = required_index(db, project.id)
        labels, evidence = training_labels(db, project, record.size), gather_evidence(db, project)
        groups, (rows, truth) = group_ids(db, project, record.size), audit_sample(db, project)
        result: dict[str, Any] = {
            "last_event": project.event_count,
            "grouping": rule_digest(db, project),
        }
    has_curve = evidence.answered.sum() >= LEAST_ANSWERS
    # A pool that is labeled throughout, as ranges make one, has nothing left to audit.
    is_whole = groups is not None and len(rows) >= LEAST_ANSWERS and not len(evidence.remainder)
    if not (has_curve or is_whole) or not len(labels):
        raise Problem(f"A learning curve needs a model and {LEAST_ANSWERS} audit labels.")
    result |= {"points": [], "gain": None, "groups": None}
    if has_curve:
        result |= _curve(context, record, labels, evidence)
    if groups is not None:
        indexed = rows < record.size
        result["groups"] = _held_out(context, record, labels, groups, rows[indexed], truth[indexed])
    return result


def _curve(
    context: JobContext, record: IndexRecord, labels: Labels, evidence: Evidence
) -> dict[str, Any]:
    sizes = np.unique(np.rint(len(labels) / np.array([32, 16, 8, 4, 2, 1.4, 1])).astype(np.int64))
    sizes = sizes[sizes >= min(FEWEST_LABELS, len(labels))]
    right = np.empty((len(sizes), len(evidence.audited)), bool)
    for step, size in enumerate(sizes):
        context.report(0.6 * step / len(sizes), f"Refitting on the first {size:,} labels")
        first = np.arange(len(labels)) < size
        right[step] = _guess(context, record, labels, first, evidence.audited) == evidence.truth
    answered, weights = evidence.answered, evidence.weights
    points = [
        {"labels": int(size), **asdict(estimate)}
        for size, hits in zip(sizes, right, strict=True)
        if (estimate := weighted_accuracy(hits, answered, weights))
    ]
    gain = forecast_gain(sizes, right[:, answered], weights[answered], MORE_LABELS)
    return {"points": points, "gain": asdict(gain) if gain and points else None}


def _held_out(
    context: JobContext,
    record: IndexRecord,
    labels: Labels,
    groups: Integers,
    rows: Integers,
    truth: Integers,
) -> dict[str, Any] | None:
    """None if the random sample has met fewer than two groups that others' labels can answer."""
    met = np.random.default_rng(0).permutation(np.unique(groups[rows]))
    if len(met) < 2:
        return None
    right, tested = np.zeros((2, len(rows)), bool)
    for fold, held in enumerate(np.array_split(met, min(FOLDS, len(met)))):
        context.report(0.6 + 0.4 * fold / FOLDS, "Holding groups out")
        asked, kept = np.isin(groups[rows], held), ~np.isin(groups[labels.rows], held)
        if kept.any():
            right[asked] = _guess(context, record, labels, kept, rows[asked]) == truth[asked]
            tested |= asked
    if (count := len(np.unique(theirs := groups[rows[tested]]))) < 2:
        return None
    return {"groups": count, **asdict(clustered_accuracy(right[tested], theirs))}


def _guess(
    context: JobContext, record: IndexRecord, labels: Labels, kept: Flags, rows: Integers
) -> Integers:
    with context.read() as (db, project):
        recipe = current_recipe(db, project, record, classifier_of(project))
    part = Labels(labels.rows[kept], labels.classes[kept], labels.bulk[kept])
    refit = partial(_refit, context.workspace.settings, replace(recipe, labels=part))
    return context.call(refit, rows)


def _refit(settings: Settings, recipe: Recipe, rows: Integers) -> Integers:
    fit = recipe.fit(workspace_at(settings))
    return np.asarray(fit.model.classes[fit.predict(rows)[0].argmax(axis=1)])


TASKS = (Task(CURVE, "batch", measure_curve),)
