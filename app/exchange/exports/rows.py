"""What an export is made from: one snapshot of the labels and of one model version."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.classes import Classes, load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.exchange.exports.options import ExportOptions
from terralabel.app.exchange.exports.splits import load_units
from terralabel.app.exchange.exports.table_rows import scan_rows
from terralabel.app.labels.current import scan_samples
from terralabel.app.learning.predictions import Answer, answers, load_predictions
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.versions import served_version
from terralabel.app.pool.copies import sample_count
from terralabel.app.pool.fields import field_names
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.source_names import source_names
from terralabel.app.pool.table_cells import table_columns
from terralabel.app.pool.tables import Content, RemovedSample, Sample
from terralabel.app.readers.images.pictures import Radiometry
from terralabel.models.arrays import Integers

COLUMNS = ("name", "class", "source", "confidence", "sample", "how", "model", "source_name")


class Placement(NamedTuple):
    """A sample's content, the unit that it shares a split with, and its source's name."""

    content_id: int
    unit: int
    imported_from: str


@dataclass(frozen=True)
class Snapshot:
    """The project as it is now. A certificate's subclass gives what it froze instead."""

    workspace: Workspace
    db: Session
    project: Project
    classes: Classes
    version: ModelVersion | None
    options: ExportOptions = field(default_factory=ExportOptions, kw_only=True)
    # The samples that pass a filter, in name order. None is all.
    only: Integers | None = field(default=None, kw_only=True)

    @property
    def model(self) -> int | None:
        return self.version.number if self.version else None

    @property
    def columns(self) -> Sequence[str]:
        return COLUMNS

    @property
    def own_columns(self) -> Sequence[str]:
        """The names of what each answer has in `fields`."""
        if reading_of(self.db, self.project).columns:
            return table_columns(self.db, self.project)
        return field_names(self.db, self.project)

    @property
    def radiometry(self) -> Radiometry:
        return Radiometry(**self.project.radiometry)

    @property
    def frozen_corrections(self) -> Sequence[tuple[int, str]] | None:
        """A certificate's `corrections_in_force`. None means that maps follow the project."""
        return None

    def count(self) -> int:
        """How many samples `batches` gives."""
        return sample_count(self.db, self.project) if self.only is None else len(self.only)

    def placements(self) -> dict[int, Placement]:
        """By sample id. Removed samples have one too, since a certificate may hold them."""
        units, sources = load_units(self.db, self.project), source_names(self.db, self.project)
        return {
            id_: Placement(content_id, units[ordinal], sources[source_id])
            for table in (Sample, RemovedSample)
            for id_, content_id, ordinal, source_id in self.db.connection().execute(
                select(table.id, Content.id, Content.ordinal, table.source_id)
                .join_from(table, Content)
                .where(table.project_id == self.project.id)
            )
        }

    def leave_out(self, name: str, reason: str) -> str:
        """What the manifest says of a sample whose picture cannot be read."""
        return reason

    def batches(self) -> Iterator[Iterator[Answer]]:
        """Every sample, in name order; or a table's rows, in its own order."""
        db, project = self.db, self.project
        predictions = load_predictions(db, self.version, self.classes)
        for samples in self._scan():
            yield answers(samples, predictions, self.classes, source_names(db, project))

    def _scan(self) -> Iterator[Sequence[Any]]:
        db, project = self.db, self.project
        if reading_of(db, project).columns:
            wanted = None if self.only is None else set(self.only.tolist())
            for rows in scan_rows(db, project):
                yield rows if wanted is None else [row for row in rows if row[0] in wanted]
        elif self.only is None:
            yield from scan_samples(db, project)
        else:
            for ids in in_batches(self.only.tolist()):
                yield next(scan_samples(db, project, among=Sample.id.in_(ids), batch=len(ids)))


@contextmanager
def snapshot(
    workspace: Workspace, project_id: int, model: int | None, options: ExportOptions | None = None
) -> Iterator[Snapshot]:
    with workspace.read() as db:
        project = db.get_one(Project, project_id)
        classes, version = load_classes(db, project), served_version(db, project, model)
        yield Snapshot(workspace, db, project, classes, version, options=options or ExportOptions())
