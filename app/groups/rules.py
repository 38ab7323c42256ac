"""Choose how a project's samples are grouped."""

from collections.abc import Mapping

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from terralabel.app.errors import Problem
from terralabel.app.groups.membership import folder_at, look_up
from terralabel.app.groups.tables import Grouping, ListedName
from terralabel.app.pool.tables import Sample
from terralabel.app.projects.tables import Project

DEEPEST_LEVEL = 32


def group_by_folder(db: Session, project: Project, level: int) -> None:
    if not 0 < abs(level) <= DEEPEST_LEVEL:
        raise Problem("A folder level counts from 1 at the top, or from -1 at the file.")
    names = db.scalars(select(Sample.name).where(Sample.project_id == project.id))
    example = None
    for example in names:
        if folder_at(example, level):
            break
    else:
        if example:
            raise Problem(f"No sample has a folder at level {level}. One is named “{example}”.")
    names.close()
    _replace(db, project, Grouping(project_id=project.id, by="folder", level=level))


def group_by_source(db: Session, project: Project) -> None:
    _replace(db, project, Grouping(project_id=project.id, by="source"))


def check_listed(db: Session, project: Project, listed: Mapping[str, str]) -> None:
    """A sheet that matches nothing in a filled pool is the wrong sheet."""
    names = db.scalars(select(Sample.name).where(Sample.project_id == project.id)).all()
    if names and not any(look_up(names, listed)):
        raise Problem(
            f"No name in the file is a sample's. The file has “{next(iter(listed))}”, "
            f"and the pool has “{names[0]}”."
        )


def group_by_sheet(db: Session, project: Project, file: str, listed: Mapping[str, str]) -> None:
    _replace(db, project, Grouping(project_id=project.id, by="sheet", file=file))
    rows = [
        {"project_id": project.id, "name": name, "group_name": group}
        for name, group in listed.items()
    ]
    db.connection().execute(insert(ListedName), rows)


def ungroup(db: Session, project: Project) -> None:
    db.execute(delete(Grouping).where(Grouping.project_id == project.id))
    db.execute(delete(ListedName).where(ListedName.project_id == project.id))


def _replace(db: Session, project: Project, rule: Grouping) -> None:
    ungroup(db, project)
    db.add(rule)
    db.flush()
