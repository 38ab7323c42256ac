from pathlib import Path
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from terralabel.app.errors import Forbidden
from terralabel.app.imports.actions import start_import, store_uploads
from terralabel.app.jobs.api import JobOut
from terralabel.app.pool.sources import place_at
from terralabel.app.projects.access import Admin
from terralabel.app.web.shapes import Body
from terralabel.app.web.uploads import Uploaded, upload_schema

router = APIRouter(prefix="/projects/{slug}", tags=["pool"])


class PathImport(Body):
    path: Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
    labels_from_folders: bool = False


@router.post(
    "/imports",
    status_code=202,
    openapi_extra=upload_schema(
        labels_from_folders={"type": "boolean", "description": "Label each file by its folder"},
        join={"type": "boolean", "description": "Join an import that has not started yet"},
    ),
)
def import_uploads(access: Admin, upload: Uploaded) -> JobOut:
    """Import images and zips. The job is done once their samples can be ranked."""
    places = list(store_uploads(access.workspace, upload.files))
    labels_by = access.user.id if upload.flag("labels_from_folders") else None
    with access.write() as db:
        job = start_import(
            access.workspace,
            db,
            access.project,
            places,
            labels_by=labels_by,
            join=upload.flag("join"),
        )
    return JobOut.model_validate(job)


@router.post("/sources", status_code=202)
def import_path(access: Admin, body: PathImport) -> JobOut:
    """Import a folder or file on the server, in place. Importing it again adds what is new."""
    if not access.user.is_admin:
        raise Forbidden("Only an admin of the whole workspace may name a path on the server.")
    place = place_at(Path(body.path))
    labels_by = access.user.id if body.labels_from_folders else None
    with access.write() as db:
        job = start_import(access.workspace, db, access.project, [place], labels_by=labels_by)
    return JobOut.model_validate(job)
