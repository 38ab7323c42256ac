"""What an export is made from: one snapshot of the labels and of one model version."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from terralabel.app.exports.options import Options
from terralabel.app.labeling.current import scan_samples
from terralabel.app.projects.classes import Classes, load_classes
from terralabel.app.projects.tables import Project
from terralabel.app.training.predictions import Answer, answers, load_predictions
from terralabel.app.training.tables import ModelVersion
from terralabel.app.training.versions import served_version
from terralabel.app.workspace import Workspace


@dataclass(frozen=True)
class Snapshot:
    workspace: Workspace
    db: Session
    project: Project
    classes: Classes
    version: ModelVersion | None
    options: Options = field(default_factory=Options, kw_only=True)

    def batches(self) -> Iterator[Iterator[Answer]]:
        """Every sample, in name order."""
        predictions = load_predictions(self.db, self.version, self.classes)
        for samples in scan_samples(self.db, self.project):
            yield answers(samples, predictions, self.classes)


@dataclass(frozen=True)
class Format:
    """`applies` tells whether a project can be exported this way at all."""

    title: str
    description: str
    suffix: str
    media_type: str
    write: Callable[[Snapshot], Iterator[bytes]]
    applies: Callable[[Session, Project], bool] = lambda db, project: True


@contextmanager
def snapshot(
    workspace: Workspace, project_id: int, model: int | None, options: Options | None = None
) -> Iterator[Snapshot]:
    with workspace.read() as db:
        project = db.get_one(Project, project_id)
        classes, version = load_classes(db, project), served_version(db, project, model)
        yield Snapshot(workspace, db, project, classes, version, options=options or Options())
