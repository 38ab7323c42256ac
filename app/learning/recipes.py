"""All that decides a fit, in a form that can be sent to another process."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.core.arrays import pack_arrays, unpack_arrays
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Conflict
from terralabel.app.features.altered_copies import gets_copies
from terralabel.app.features.index import load_index
from terralabel.app.features.tables import IndexRecord
from terralabel.app.features.vectors import load_vectors
from terralabel.app.labels.current import label_digest, training_labels
from terralabel.app.learning.predictions import Predictions, summarize
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.tracks import tracks_of
from terralabel.models.arrays import Floats, Integers
from terralabel.models.classifiers import CLASSIFIERS, DEFAULT_CLASSIFIER
from terralabel.models.learning.contract import DescribedPool, Fit, FittedModel, seen_share
from terralabel.models.learning.frames import with_neighbours
from terralabel.models.learning.labels import Labels
from terralabel.models.temporal.tracks import Track

# A model's packed state, and its predictions.
Trained = tuple[bytes, Predictions]


class IndexPruned(Conflict):
    """An import replaced the index while a job was using it."""


@dataclass(frozen=True, eq=False)
class Recipe:
    classifier: str
    index_id: int
    labels: Labels
    tracks: Sequence[Track]
    seen_share: float
    last_event: int
    has_student: bool = False
    descriptors: tuple[str, ...] = ()
    seed: int = 0

    def fit(self, workspace: Workspace) -> Fit:
        pool = open_pool(workspace, self.index_id, self.descriptors)
        fit = CLASSIFIERS[self.classifier].learner().fit(pool, self.labels, self.seed)
        return with_neighbours(fit, self.labels, self.tracks, len(pool.index))

    def trained(self, model: FittedModel, probabilities: Floats, margin: Floats) -> Trained:
        predictions = summarize(model.classes, probabilities, margin, self.seen_share)
        return pack_arrays(model.to_arrays()), predictions

    def version(self, state: bytes, *, requested: bool) -> ModelVersion:
        # Beside the state too, so that a page need not unpack it.
        weights = unpack_arrays(state).get("space_weights", np.ones(1)).tolist()
        return ModelVersion(
            classifier=self.classifier,
            params={
                "descriptors": self.descriptors,
                "seen_share": self.seen_share,
                "space_weights": weights,
                "has_student": self.has_student,
            },
            seed=self.seed,
            index_id=self.index_id,
            last_event=self.last_event,
            label_count=len(self.labels),
            label_digest=label_digest(self.labels),
            state=state,
            requested=requested,
        )


def current_recipe(db: Session, project: Project, record: IndexRecord, classifier: str) -> Recipe:
    """With the labels as they are now."""
    labels = training_labels(db, project, record.size)
    tracks = tracks_of(db, project, record.size)
    share = seen_share(labels, len(load_classes(db, project).live), tracks)
    # Whoever names another classifier wants its own answers.
    has_student = classifier == DEFAULT_CLASSIFIER and gets_copies(project, record)
    return Recipe(classifier, record.id, labels, tracks, share, project.event_count, has_student)


def index_record(db: Session, index_id: int) -> IndexRecord:
    if record := db.get(IndexRecord, index_id):
        return record
    raise IndexPruned("The pool changed meanwhile. Try again.")


def open_pool(workspace: Workspace, index_id: int, descriptors: Sequence[str]) -> DescribedPool:
    with workspace.read() as db:
        record = index_record(db, index_id)

    def stored(ordinals: Integers) -> list[Floats]:
        with workspace.read() as db:
            return [load_vectors(db, record.project_id, key, ordinals) for key in descriptors]

    return DescribedPool(load_index(workspace, record), stored)
