"""Register sources and queue their import."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.errors import Problem
from terralabel.app.jobs.queue import enqueue, waiting
from terralabel.app.jobs.tables import Job
from terralabel.app.pool.options import Options
from terralabel.app.pool.sources import Place
from terralabel.app.pool.tables import Source
from terralabel.app.projects.tables import Project
from terralabel.app.workspace import Workspace

IMPORT = "import"
OPTIONS = TypeAdapter(Options)


def start_import(
    workspace: Workspace,
    db: Session,
    project: Project,
    places: Sequence[Place],
    *,
    options: Options | None = None,
    labels_by: int | None = None,
    column_labels_by: int | None = None,
    join: bool = False,
) -> Job:
    """With `labels_by`, a user's id, each file's folder becomes its label in that user's name.

    `column_labels_by` does the same with each row's label column. A source keeps the options that
    are not given again. With `join`, the sources go to an import that has not started, if any.
    """
    sources = [_source(workspace, db, project, place) for place in places]
    for source in sources if options else ():
        _set_options(workspace, source, options or Options())
    ids = [source.id for source in sources]
    labels = {"labels_by": labels_by, "column_labels_by": column_labels_by}
    for job in waiting(db, project.id, IMPORT) if join else ():
        if labels.items() <= job.params.items():
            job.params = {**job.params, "sources": [*job.params["sources"], *ids]}
            return job
    return enqueue(db, project.id, IMPORT, {"sources": ids, **labels})


def options_of(workspace: Workspace, source: Source) -> Options:
    stored = OPTIONS.validate_python(source.options or {})
    mask, boundary = (
        place and replace(place, path=workspace.root / place.path)
        for place in (stored.cloud_mask, stored.boundary)
    )
    return replace(stored, cloud_mask=mask, boundary=boundary)


def _set_options(workspace: Workspace, source: Source, options: Options) -> None:
    mask, boundary = (
        place and replace(place, path=_location(workspace, place))
        for place in (options.cloud_mask, options.boundary)
    )
    given = OPTIONS.dump_python(
        replace(options, cloud_mask=mask, boundary=boundary), mode="json", exclude_defaults=True
    )
    source.options = {**(source.options or {}), **given}
    if (mask or boundary) and not source.options.get("tile_size"):
        raise Problem("A cloud mask or a boundary leaves out tiles: give a tile size as well.")


def _location(workspace: Workspace, place: Place) -> Path:
    inside = place.path.is_relative_to(workspace.root)
    return place.path.relative_to(workspace.root) if inside else place.path


def _source(workspace: Workspace, db: Session, project: Project, place: Place) -> Source:
    location = _location(workspace, place).as_posix()
    source = db.scalar(
        select(Source).filter_by(project_id=project.id, location=location, name=place.name)
    )
    if source is None:
        source = Source(project_id=project.id, kind=place.kind, location=location, name=place.name)
        db.add(source)
        db.flush()
    return source
