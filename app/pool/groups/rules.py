"""Choose how a project's samples are grouped. A refused rule leaves the old one standing."""

from collections.abc import Mapping

from sqlalchemy import Select, delete, insert, select

from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem
from terralabel.app.pool.copies import mark_changed
from terralabel.app.pool.fields import field_names
from terralabel.app.pool.groups.membership import folder_at, look_up
from terralabel.app.pool.groups.tables import Grouping, ListedName
from terralabel.app.pool.name_lookup import qualified
from terralabel.app.pool.recordings import has_recording
from terralabel.app.pool.tables import Sample
from terralabel.app.readers.sheets.sheet import read_sheet

DEEPEST_LEVEL = 32
COLUMNS = ("name", "group")


def group_by_folder(workspace: Workspace, project: Project, level: int) -> None:
    if not 0 < abs(level) <= DEEPEST_LEVEL:
        raise Problem("A folder level counts from 1 at the top, or from -1 at the file.")
    with workspace.read() as db:
        names = db.scalars(_names(project)).all()
    if names and not any(folder_at(name, level) for name in names):
        raise Problem(f"No sample has a folder at level {level}. One is named “{names[0]}”.")
    _store(workspace, project, Grouping(by="folder", level=level), {})


def group_by_source(workspace: Workspace, project: Project) -> None:
    _store(workspace, project, Grouping(by="source"), {})


def group_by_recording(workspace: Workspace, project: Project) -> None:
    with workspace.read() as db:
        if not has_recording(db, project):
            raise Problem("No sample is from a video or a bag.")
    _store(workspace, project, Grouping(by="recording"), {})


def group_by_field(workspace: Workspace, project: Project, field: str) -> None:
    with workspace.read() as db:
        names = field_names(db, project)
    if field not in names:
        raise Problem(f"No sample has a field “{field}”. They have: {', '.join(names) or 'none'}.")
    _store(workspace, project, Grouping(by="field", file=field), {})


def group_by_sheet(
    workspace: Workspace, project: Project, file: str, data: bytes, encoding: str | None = None
) -> None:
    listed = _read_groups(file, data, encoding)
    with workspace.read() as db:
        example = db.scalar(_names(project).limit(1))
        if example and not look_up(db, project, listed):
            raise Problem(
                f"No name in {file} picks out a sample. It has “{next(iter(listed))}”, "
                f"and the pool has “{example}”."
            )
    _store(workspace, project, Grouping(by="sheet", file=file), listed)


def ungroup(workspace: Workspace, project: Project) -> None:
    _store(workspace, project, None, {})


def _read_groups(file: str, data: bytes, encoding: str | None) -> dict[str, str]:
    """Group by sample name. A row with no group leaves its sample ungrouped."""
    sheet = read_sheet(file, data, COLUMNS, encoding)
    titles = [title.lower() for title in sheet.header]
    if any(titles.count(column) != 1 for column in COLUMNS):
        raise Problem(
            f"{file} needs one column “name” and one column “group”. "
            f"It has: {', '.join(sheet.header[:20])}."
        )
    name_at, group_at = map(titles.index, COLUMNS)
    source_at = titles.index("source_name") if "source_name" in titles else None
    listed: dict[str, str] = {}
    spellings: dict[str, str] = {}  # “North” and “north” are one group
    for line, row in zip(sheet.lines, sheet.rows, strict=True):
        name, group = row[name_at], spellings.setdefault(row[group_at].casefold(), row[group_at])
        if not group:
            continue
        if not name or "\0" in name + group:
            raise Problem(f"{file}, line {line}: the name is empty, or a cell is not text.")
        if source_at is not None:
            name = qualified(row[source_at], name)
        if listed.setdefault(name, group) != group:
            raise Problem(
                f"{file}, line {line}: “{name}” is in both “{listed[name]}” and “{group}”."
            )
    if not listed:
        raise Problem(f"{file} puts no sample in a group.")
    return listed


def _names(project: Project) -> Select[str]:
    return select(Sample.name).where(Sample.project_id == project.id)


def _store(
    workspace: Workspace, project: Project, rule: Grouping | None, listed: Mapping[str, str]
) -> None:
    rows = [
        {"project_id": project.id, "name": name, "group_name": group}
        for name, group in sorted(listed.items())
    ]
    with workspace.write() as db:
        db.execute(delete(Grouping).where(Grouping.project_id == project.id))
        db.execute(delete(ListedName).where(ListedName.project_id == project.id))
        mark_changed(db.get_one(Project, project.id))
        if rule:
            rule.project_id = project.id
            db.add(rule)
        if rows:
            db.connection().execute(insert(ListedName), rows)
