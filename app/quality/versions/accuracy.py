"""Each model version's accuracy, all by the same audit answers, so that they can be compared."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from terralabel.app.core.recent import Recent
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.labels.corrections import last_correction
from terralabel.app.learning.predictions import predictions_at
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.quality.audit.accuracy import LEAST_ANSWERS
from terralabel.app.quality.audit.evidence import Evidence, gather_evidence
from terralabel.app.quality.audit.offers import audits_points
from terralabel.app.quality.certification.map_error import accuracy_at_points
from terralabel.app.quality.points.answers import count_answered
from terralabel.models.evaluation.audit import Estimate, weighted_accuracy

_of_maps = Recent[Estimate | None](100)


def version_accuracies(
    now: Snapshot, versions: Sequence[ModelVersion]
) -> dict[int, Estimate | None]:
    """By version number. None until the audit has enough answers that the version predicts."""
    if audits_points(now.db, now.project):
        return {version.number: _of_map(now, version) for version in versions}
    evidence = gather_evidence(now.db, now.project)
    return {version.number: _of_samples(now, evidence, version) for version in versions}


def _of_samples(now: Snapshot, evidence: Evidence, version: ModelVersion) -> Estimate | None:
    """With the served version's weights, which match the audit to what is still unlabeled."""
    known = evidence.audited < version.predicted
    if np.sum(evidence.answered & known) < LEAST_ANSWERS:
        return None
    ordinals = evidence.audited[known].tolist()
    rows = predictions_at(now.db, version, ordinals)
    merged = {id_: each.id for id_, each in now.classes.by_id.items()}
    right = np.array([merged.get(int(rows[at]["class_id"]), 0) for at in ordinals])
    right = right == evidence.truth[known]
    return weighted_accuracy(right, evidence.answered[known], evidence.weights[known])


def _of_map(now: Snapshot, version: ModelVersion) -> Estimate | None:
    db, project = now.db, now.project
    work = project.event_count, last_correction(db, project), count_answered(db, project)
    merged = tuple((id_, each.id, each.deleted) for id_, each in now.classes.by_id.items())
    key = project.uid, project.pool_mark, version.id, version.predicted, work, merged
    return _of_maps.get(key, lambda: accuracy_at_points(replace(now, version=version)))
