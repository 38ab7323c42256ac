from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy.orm import Session

from terralabel.app.core.projects.access import Access, Admin, Reviewer
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Body, Listing, Paged, Shape
from terralabel.app.core.web.uploads import Uploaded, upload_schema
from terralabel.app.pool.copies import kept_until_pool_changes
from terralabel.app.pool.groups import rules
from terralabel.app.pool.groups.membership import load_groups
from terralabel.app.readers.sheets.limits import BYTES
from terralabel.app.readers.text import ENCODING_FIELD

router = APIRouter(prefix="/projects/{slug}", tags=["groups"])


class GroupingIn(Body):
    by: Literal["folder", "source", "recording", "field"]
    field: Annotated[str, Field(description="Which of the samples' `fields`")] = ""
    level: Annotated[int, Field(description="1 is the top folder, -1 holds the file")] = 1


class GroupingOut(Shape):
    """`by` is null where the project has no groups. `grouped` and `ungrouped` count samples."""

    by: Literal["folder", "source", "recording", "field", "sheet"] | None = None
    level: int | None = None
    file: str | None = None
    field: str | None = None
    groups: int = 0
    grouped: int = 0
    ungrouped: int = 0


class GroupOut(Shape):
    id: int
    name: str
    samples: int


@kept_until_pool_changes
def describe(db: Session, project: Project) -> tuple[GroupingOut, list[GroupOut]]:
    groups = load_groups(db, project)
    if groups is None:
        return GroupingOut(), []
    counts = groups.sample_counts()
    summary = GroupingOut.model_validate(groups.rule)
    if summary.by == "field":
        summary.field, summary.file = summary.file, None
    summary.groups, summary.grouped = len(counts), sum(counts)
    summary.ungrouped = len(groups.ids) - summary.grouped
    return summary, [
        GroupOut(id=id_, name=name, samples=counts[id_]) for id_, name in enumerate(groups.names)
    ]


def _summary(access: Access) -> GroupingOut:
    with access.read() as db:
        return describe(db, access.project)[0]


@router.get("/grouping")
def get_grouping(access: Reviewer) -> GroupingOut:
    return _summary(access)


@router.put("/grouping")
def set_grouping(access: Admin, body: GroupingIn) -> GroupingOut:
    """Group samples, also those imported later, by folder, source, recording or field."""
    if body.by == "folder":
        rules.group_by_folder(access.workspace, access.project, body.level)
    elif body.by == "field":
        rules.group_by_field(access.workspace, access.project, body.field)
    elif body.by == "recording":
        rules.group_by_recording(access.workspace, access.project)
    else:
        rules.group_by_source(access.workspace, access.project)
    return _summary(access)


@router.put("/grouping/sheet", openapi_extra=upload_schema(encoding=ENCODING_FIELD))
def upload_grouping(access: Admin, upload: Uploaded) -> GroupingOut:
    """Group samples by a CSV or Excel file with the columns `name` and `group`."""
    name, file = upload.only("list of groups")
    data, encoding = file.read(BYTES + 1), upload.fields.get("encoding")
    rules.group_by_sheet(access.workspace, access.project, name, data, encoding)
    return _summary(access)


@router.delete("/grouping", status_code=204)
def remove_grouping(access: Admin) -> None:
    rules.ungroup(access.workspace, access.project)


@router.get("/groups")
def list_groups(access: Reviewer, window: Paged) -> Listing[GroupOut]:
    """In name order."""
    (start,) = window.position()
    with access.read() as db:
        groups = describe(db, access.project)[1]
    return window.listing(groups[start : start + window.limit + 1], lambda group: group.id + 1)
