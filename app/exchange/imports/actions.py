"""Register sources and queue their import."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.accounts.tokens import first_admin
from terralabel.app.core.jobs.queue import enqueue, waiting
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.actions import IMPORT
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem
from terralabel.app.exchange.imports.cuts import check_cutting
from terralabel.app.exchange.imports.flags import Flags
from terralabel.app.exchange.imports.mask_requests import is_applied, start_masking
from terralabel.app.exchange.imports.tables import Watch
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.tables import Source
from terralabel.app.readers.items import Reading
from terralabel.app.readers.options import Options
from terralabel.app.readers.storage.places import Place

OPTIONS = TypeAdapter(Options)
CUTTING = ("tile_size", "regions", "region_size")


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
    watch: bool | None = None,
) -> Job:
    """With `labels_by`, a user's id, each file's folder becomes its label in that user's name.

    `column_labels_by` does the same with each row's label column. A source keeps the options that
    are not given again, and whether it is watched. With `join`, the sources go to an import that
    has not started, if any.
    """
    sources = [_source(workspace, db, project, place) for place in places]
    for source, place in zip(sources, places, strict=True):
        if options:
            _set_options(workspace, source, options, reading_of(db, project))
        if watch or not source.is_upload:
            record = set_watch(db, source, watch)
            record.labels_by, record.column_labels_by = labels_by, column_labels_by
            if place.follows_links and not record.enabled:
                source.options = {**(source.options or {}), "follows_links": True}
    _tie_batches(sources)
    ids = [source.id for source in sources]
    labels = {"labels_by": labels_by, "column_labels_by": column_labels_by}
    for job in waiting(db, project.id, IMPORT) if join else ():
        if labels.items() <= job.params.items() and not job.params.get("watching"):
            job.params = {**job.params, "sources": [*job.params["sources"], *ids]}
            return job
    return enqueue(db, project.id, IMPORT, {"sources": ids, **labels})


def import_as_flagged(
    workspace: Workspace,
    db: Session,
    project: Project,
    places: Sequence[Place],
    options: Options,
    flags: Flags,
) -> Job:
    """From the command line, where labels are given in the first admin's name."""
    admin, boxes = first_admin(db).id, flags.boxes()
    if boxes is not None and not is_applied(db, project, boxes):
        start_masking(db, project, boxes)
    return start_import(
        workspace,
        db,
        project,
        places,
        options=options,
        labels_by=admin if flags.labels_from_folders else None,
        column_labels_by=admin if flags.labels_from_column else None,
        watch=False if flags.no_watch else flags.watch or None,
    )


def set_watch(db: Session, source: Source, enabled: bool | None) -> Watch:
    if source.is_upload:
        raise Problem("An upload never changes. Only a source that is read in place is watched.")
    watch = db.get(Watch, source.id) or Watch(source_id=source.id)
    if enabled is not None and enabled != watch.enabled:
        watch.enabled, watch.due_at, watch.error, watch.job_id = enabled, 0, None, None
    db.add(watch)
    db.flush()
    return watch


def options_of(workspace: Workspace, source: Source) -> Options:
    stored = OPTIONS.validate_python(source.options or {})
    mask, boundary = (
        replace(place, path=workspace.root / place.path) if place and not place.bucket else place
        for place in (stored.cloud_mask, stored.boundary)
    )
    return replace(stored, cloud_mask=mask, boundary=boundary)


def _set_options(workspace: Workspace, source: Source, options: Options, reading: Reading) -> None:
    stored = dict(source.options or {})
    # A new way to cut a source replaces the one before.
    if options.tile_size or options.regions is not None or options.region_size:
        stored = {key: value for key, value in stored.items() if key not in CUTTING}
    check_cutting(replace(options, tile_size=options.tile_size or stored.get("tile_size")), reading)
    mask, boundary = (
        place and replace(place, path=_location(workspace, place))
        for place in (options.cloud_mask, options.boundary)
    )
    given = OPTIONS.dump_python(
        replace(options, cloud_mask=mask, boundary=boundary), mode="json", exclude_defaults=True
    )
    source.options = stored | given


def _tie_batches(sources: Sequence[Source]) -> None:
    """A large upload comes in batches of one name. The mark lets lists show them as one source."""
    batches = defaultdict[str, list[Source]](list)
    for source in sources:
        if source.is_upload and source.kind == "zip" and not source.name.lower().endswith(".zip"):
            batches[source.name].append(source)
    for first, *others in batches.values():
        for source in (first, *others) if others else ():
            source.options = {**(source.options or {}), "upload": Path(first.location).name}


def _location(workspace: Workspace, place: Place) -> Path:
    inside = place.path.is_relative_to(workspace.root)
    return place.path.relative_to(workspace.root) if inside else place.path


def _source(workspace: Workspace, db: Session, project: Project, place: Place) -> Source:
    location = place.address if place.bucket else _location(workspace, place).as_posix()
    source = db.scalar(
        select(Source).filter_by(project_id=project.id, location=location, name=place.name)
    )
    if source is None:
        source = Source(project_id=project.id, kind=place.kind, location=location, name=place.name)
        db.add(source)
        db.flush()
    return source
