"""A stored version's answers for samples outside its index: new files, and later imports."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.core.settings import Settings
from terralabel.app.core.workspace import Workspace, workspace_at
from terralabel.app.features.extraction import stored_set
from terralabel.app.features.feature_set import name_in
from terralabel.app.features.index import load_index, stored_features
from terralabel.app.learning.header import Header
from terralabel.app.learning.inference import Predictor, student_in
from terralabel.app.learning.outside_model import student_arrays, teacher_state
from terralabel.app.learning.predictions import Predictions, append_predictions, summarize
from terralabel.app.learning.recipes import index_record, open_pool
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.tracks import tracks_of
from terralabel.app.learning.versions import usable_version
from terralabel.app.pool.forms import reading_of
from terralabel.app.readers.items import Reading
from terralabel.models.arrays import Arrays
from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.learning.contract import Ask
from terralabel.models.learning.forest import vote_margin
from terralabel.models.learning.frames import informed
from terralabel.models.temporal.tracks import tracks_among

AT_ONCE = 20_000

_loaded = Recent[Ask](2)
_students = Recent[Arrays](2)


def exported(workspace: Workspace, version: ModelVersion) -> Arrays:
    """The version's classifier as a model file holds it."""
    with workspace.read() as db:
        state = teacher_state(db, version)
    pool = open_pool(workspace, version.index_id, version.descriptors)
    return CLASSIFIERS[version.classifier].learner().export(pool, state)


def exported_student(workspace: Workspace, version: ModelVersion) -> Arrays:
    return _students.get(
        (workspace.root, version.id, version.created_at),
        partial(student_arrays, workspace, version, partial(_ask_of, workspace, version)),
    )


def header_of(db: Session, version: ModelVersion) -> Header:
    """With the project's classes as they are today."""
    project = db.get_one(Project, version.project_id)
    classes, reading = load_classes(db, project), reading_of(db, project)
    keys = (key.split(":") for key in version.descriptors)
    return Header(
        project=project.name,
        model=version.number,
        labels=version.label_count,
        classifier=version.classifier,
        seed=version.seed,
        classes=[each.name for each in classes.live],
        colors={each.name: each.color for each in classes.live},
        names=classes.live_names(),
        reading=reading,
        extractors=[] if reading.columns else index_record(db, version.index_id).feature_sets,
        descriptors={name: int(revision) for name, revision, *_ in keys},
        seen_share=version.seen_share,
    )


def vocabularies_of(db: Session, keys: Iterable[str]) -> Arrays:
    """Of those feature sets that have one, by their names."""
    found = {name_in(key): stored_set(db, key).vocabulary for key in keys}
    return {name: words for name, words in found.items() if words is not None}


def open_predictor(
    workspace: Workspace, project: Project, number: int | None
) -> tuple[Predictor, Reading]:
    """The version with this number, or the served one, and how to read files for it."""
    with workspace.read() as db:
        version = usable_version(db, project, number)
    student = student_in(exported_student(workspace, version))
    predictor = replace(predictor_of(workspace, version), student=student)
    return predictor, predictor.header.reading


def predictor_of(workspace: Workspace, version: ModelVersion) -> Predictor:
    with workspace.read() as db:
        # While the record is held, the header finds it in the session and does not query again.
        record = index_record(db, version.index_id)
        header = header_of(db, version)
        descriptors = [stored_set(db, key) for key in version.descriptors]
        words = vocabularies_of(db, header.extractors)
    return Predictor(
        header,
        load_index(workspace, record),
        _ask_of(workspace, version),
        descriptors,
        vocabularies=words,
    )


def _ask_of(workspace: Workspace, version: ModelVersion) -> Ask:
    learner = CLASSIFIERS[version.classifier].learner()
    return _loaded.get(
        (workspace.root, version.id, version.created_at),
        lambda: learner.load(exported(workspace, version), version.seed),
    )


def extend_predictions(
    context: JobContext,
    version: ModelVersion,
    size: int,
    run_each: Callable[[Any, Iterable[range]], Iterable[Predictions]] = map,
) -> None:
    """Predict the contents up to `size` that were imported after the version was trained."""
    predict = partial(_predict_stored, context.workspace.settings, version)
    batches = in_batches(range(version.predicted, size), AT_ONCE)
    added = np.concatenate(list(run_each(predict, batches)))
    with context.write() as (db, _):
        stored = db.get_one(ModelVersion, version.id)
        # A job in another lane may have added some of them meanwhile.
        append_predictions(db, stored, added[stored.predicted - version.predicted :])


def _predict_stored(settings: Settings, version: ModelVersion, ordinals: range) -> Predictions:
    workspace = workspace_at(settings)
    with workspace.read() as db:
        features = stored_features(db, index_record(db, version.index_id), ordinals)
        tracks = tracks_of(db, db.get_one(Project, version.project_id), ordinals.stop)
    pool = open_pool(workspace, version.index_id, version.descriptors)
    opinion = predictor_of(workspace, version).opinion(
        features, pool.descriptors(np.array(ordinals))
    )
    probabilities, margin = informed(
        opinion.probabilities,
        vote_margin(opinion.probabilities),
        tracks_among(tracks, np.array(ordinals)),
        columns=np.full(len(ordinals), -1),
    )
    return summarize(opinion.class_ids, probabilities, margin, version.seen_share)
