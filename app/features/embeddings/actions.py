"""Ask for a change of a project's feature sets, and say which are in use."""

import secrets
import shutil
from dataclasses import dataclass
from typing import IO, Literal

from sqlalchemy.orm import Session

from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.jobs.queue import cancel, enqueue
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.settings import FeatureChoice, absolute_model
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem
from terralabel.app.features.embeddings.status import (
    EMBEDDING,
    FEATURES,
    active_job,
    feature_status,
)
from terralabel.app.features.feature_set import name_in
from terralabel.app.features.index import keys_in_use, required_index
from terralabel.app.features.sets.imported import Imported
from terralabel.app.features.sets.pretrained import pretrained_among
from terralabel.app.pool.forms import reading_of
from terralabel.app.readers.text import checked_encoding


@dataclass(frozen=True)
class FeaturesInUse:
    """What the project joins to the built-in features. With both, `source` is `imported`."""

    source: Literal["none", "deep", "imported"]
    model: str | None
    deep_installed: bool = True


def features_in_use(db: Session, project: Project) -> FeaturesInUse:
    keys = keys_in_use(db, project.id)
    model = pretrained.model if (pretrained := pretrained_among(keys)) else None
    if Imported.name in map(name_in, keys):
        return FeaturesInUse("imported", model)
    return FeaturesInUse("deep" if model else "none", model)


def choose_features(db: Session, project: Project, choice: FeatureChoice) -> None:
    """Turn the pretrained features on, also after a failure, or off. Imported ones stay."""
    in_use = pretrained_among(keys_in_use(db, project.id))
    project.features = choice
    if choice == "built-in":
        _cancel_automatic_job(db, project)
        if in_use:
            _start(db, project, keep_imported=True)
    elif in_use and in_use.is_outdated:
        start_pretrained(db, project, in_use.model)
    elif feature_status(db, project).state == "unavailable":
        enqueue(db, project.id, FEATURES)


def start_pretrained(db: Session, project: Project, model: str) -> Job:
    """Embed the whole pool, however long that takes."""
    if reading_of(db, project).columns:
        raise Problem(
            "Pretrained features describe images, and this project holds rows of a table."
        )
    return _start(db, project, model=absolute_model(model))


def start_imported(
    workspace: Workspace, project: Project, name: str, file: IO[bytes], encoding: str | None
) -> Job:
    """Copy the file to where the job finds it. The job deletes it."""
    encoding = checked_encoding(encoding)
    with workspace.read() as db:
        required_index(db, project.id)
    copy = f"embeddings-{secrets.token_hex(8)}"
    with atomic_file(workspace.cache / copy) as target:
        shutil.copyfileobj(file, target)
        size = target.tell()
    with workspace.write() as db:
        return _start(
            db, project, file=copy, size=size, name=name.replace("\0", ""), encoding=encoding
        )


def start_built_in(db: Session, project: Project) -> Job:
    job = _start(db, project)
    project.features = "built-in"
    _cancel_automatic_job(db, project)
    return job


def _cancel_automatic_job(db: Session, project: Project) -> None:
    while job := active_job(db, project, FEATURES):
        cancel(db, job)


def _start(db: Session, project: Project, **params: str | int | None) -> Job:
    required_index(db, project.id)
    return enqueue(db, project.id, EMBEDDING, params)
