"""Import labels, list the imports and undo one. The label log is the only record of them."""

from typing import IO, Annotated

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app import limits
from terralabel.app.accounts.tables import User
from terralabel.app.database import in_batches
from terralabel.app.errors import NotFound, TooLarge
from terralabel.app.label_imports.claims import LabelFile
from terralabel.app.label_imports.matching import Pool
from terralabel.app.label_imports.preview import Plan, Preview, plan_import
from terralabel.app.label_imports.readers import read_file, read_folder_names
from terralabel.app.labeling.log import Entry, record
from terralabel.app.labeling.standing import VERDICTS
from terralabel.app.labeling.tables import Label, LabelEvent
from terralabel.app.projects.classes import ensure_classes, load_classes
from terralabel.app.projects.tables import Project
from terralabel.app.web.shapes import Body, Shape, Text
from terralabel.app.workspace import Workspace

FILE_BYTES = 256 * limits.MB


class Choices(Body):
    preview: Annotated[bool, Field(description="Only tell what would happen")] = False
    overwrite: Annotated[bool, Field(description="Replace labels that differ")] = False
    name_column: Text | None = None
    class_column: Text | None = None


class LabelImport(Shape):
    id: int = Field(description="The number of its first event in the label log")
    origin: str
    labels: int
    user: str
    created_at: float
    undone: bool


def import_labels(
    workspace: Workspace,
    project_id: int,
    user_id: int,
    file: tuple[str, IO[bytes]] | None,
    choices: Choices,
) -> Preview:
    """From a named file, or without one from the folder names of the pool's samples."""
    with workspace.read() as db:
        project = db.get_one(Project, project_id)
        pool = Pool(db, project)
        if file is None:
            origin, reading = "Folder names", read_folder_names(pool)
        else:
            origin, data = file[0], file[1].read(FILE_BYTES + 1)
            if len(data) > FILE_BYTES:
                raise TooLarge(f"{origin} is larger than {FILE_BYTES // limits.MB} MB. Split it.")
            columns = choices.name_column, choices.class_column
            reading = read_file(LabelFile(origin, data, workspace, db, project, pool, *columns))
        plan = plan_import(db, project, pool, reading, overwrite=choices.overwrite)
    if not choices.preview:
        _store(workspace, project_id, user_id, plan, origin[-limits.NAME_LENGTH :])
    return plan.preview


def _store(workspace: Workspace, project_id: int, user_id: int, plan: Plan, origin: str) -> None:
    """In short transactions, so that people go on labeling. A label given meanwhile is kept."""
    preview = plan.preview
    for contents in in_batches(list(plan.labels), 2_000):
        with workspace.write() as db:
            project = db.get_one(Project, project_id)
            if preview.id is None:
                ensure_classes(db, project, sorted(c.class_name for c in preview.classes if c.new))
            classes, first = load_classes(db, project), preview.id or project.event_count + 1
            query = select(Label.content_id, Label.event_number)
            now = dict(db.execute(query.where(Label.content_id.in_(contents))).all())
            entries = [
                Entry(
                    f"labels-{first}-{content}",
                    "label" if (name := plan.labels[content]) else "unusable",
                    content,
                    classes.named(name).id if name else None,
                    how="import",
                    batch=f"labels-{first}:{origin}",
                )
                for content in contents
                if now.get(content) == plan.seen.get(content)
            ]
            preview.stored += record(db, project, user_id, entries)
            preview.id = first if preview.stored else None


def list_imports(db: Session, project: Project) -> list[LabelImport]:
    """Newest first, with those made from folder names while samples were imported."""
    imported = (LabelEvent.project_id == project.id, LabelEvent.how == "import")
    first = func.min(LabelEvent.number)
    batches = (
        select(first, LabelEvent.batch, func.count(), User.name, func.min(LabelEvent.created_at))
        .join(User)
        .where(*imported, LabelEvent.kind.in_(VERDICTS), LabelEvent.batch.is_not(None))
        .group_by(LabelEvent.batch, User.name)
        .order_by(first.desc())
    )
    undone = set(
        db.scalars(select(LabelEvent.batch).where(*imported, LabelEvent.kind == "undo").distinct())
    )
    return [
        LabelImport(
            id=number,
            origin=str(batch).partition(":")[2] or "Came with the samples",
            labels=count,
            user=user,
            created_at=created_at,
            undone=f"undo-labels-{number}" in undone,
        )
        for number, batch, count, user, created_at in db.execute(batches)
    ]


def undo_import(db: Session, project: Project, user_id: int, number: int) -> LabelImport:
    """Labels that it replaced come back, and labels given since stay."""
    found = next((each for each in list_imports(db, project) if each.id == number), None)
    if found is None:
        raise NotFound(f"This project has no label import {number}.")
    batch, name = db.get_one(LabelEvent, (project.id, number)).batch, f"undo-labels-{number}"
    events = select(LabelEvent.number, LabelEvent.content_id).filter_by(
        project_id=project.id, batch=batch, how="import"
    )
    undos = [
        Entry(f"{name}-{event}", "undo", content, target=event, how="import", batch=name)
        for event, content in (() if found.undone else db.execute(events))
    ]
    record(db, project, user_id, undos)
    return found.model_copy(update={"undone": True})
