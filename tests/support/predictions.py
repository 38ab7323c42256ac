"""Model versions with made-up predictions, for tests that need no learner."""

import numpy as np
from sqlalchemy import select

from terralabel.app.core.arrays import pack_arrays
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.features.index import newest_index
from terralabel.app.learning.predictions import ROW
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.versions import add_version, classifier_of
from terralabel.app.pool.tables import Content, Sample


def predict(workspace, answer, leaving_out=0):
    """`answer` gives a class's name and a confidence for a sample's name."""
    with workspace.write() as db:
        project = db.scalar(select(Project))
        classes, rows = load_classes(db, project), np.zeros(project.content_count, ROW)
        rows["class_id"] = classes.live[0].id
        for ordinal, name in db.execute(select(Content.ordinal, Sample.name).join(Sample)).all():
            class_name, confidence = answer(name)
            rows[ordinal] = classes.named(class_name).id, confidence, confidence
        version = ModelVersion(
            classifier=classifier_of(project),
            index_id=newest_index(db, project.id).id,
            last_event=project.event_count,
            label_count=1,
            state=pack_arrays({}),
        )
        add_version(db, project, version, rows[: len(rows) - leaving_out])


def by_name(name):
    """The true class, the surer the higher the file's number."""
    folder, _, file = name.partition("/")
    return folder, 0.5 + int(file.removesuffix(".png")) / 50
