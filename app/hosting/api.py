from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from terralabel.app.errors import Problem
from terralabel.app.hosting.deleting import delete_project
from terralabel.app.projects.access import Admin
from terralabel.app.web.shapes import Body

router = APIRouter(tags=["projects"])


class Deletion(Body):
    confirm: Annotated[str, Field(description="The project's slug")]


@router.delete("/projects/{slug}", status_code=204)
def remove_project(access: Admin, body: Deletion | None = None) -> None:
    """Delete a project with its labels, models and uploads. Files imported in place stay."""
    slug = access.project.slug
    if body is None or body.confirm != slug:
        raise Problem(f"This deletes every label for good. To go ahead, confirm with “{slug}”.")
    delete_project(access.workspace, access.project.id)
