from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import select

from terralabel.app.errors import Conflict
from terralabel.app.pool.display import browser_image
from terralabel.app.pool.pictures import Radiometry
from terralabel.app.pool.samples import file_of, find_sample
from terralabel.app.pool.sources import Unreadable
from terralabel.app.pool.tables import Rejection, Source
from terralabel.app.projects.access import Admin, Annotator
from terralabel.app.web.shapes import Id, Listing, Paged, Shape

router = APIRouter(prefix="/projects/{slug}", tags=["pool"])


class RejectionOut(Shape):
    id: int
    name: str
    reason: str


@router.get(
    "/samples/{sample_id}/image",
    response_class=Response,
    responses={200: {"content": {"image/png": {}, "image/jpeg": {}}}},
)
def sample_image(
    access: Annotator,
    sample_id: Id,
    size: Annotated[int, Query(ge=16, le=8192, description="Longest side, at most")] = 1280,
) -> Response:
    """The sample upright, in 8 bits and three bands."""
    with access.read() as db:
        sample = find_sample(db, access.project, sample_id)
        file = file_of(access.workspace, sample, db.get_one(Source, sample.source_id))
    headers = {"ETag": f'"{sample.file_digest}"', "Cache-Control": "private, no-cache"}
    if access.request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    try:
        data, media_type = browser_image(file, Radiometry(**access.project.radiometry), size)
    except Unreadable as reason:
        raise Conflict(
            f"“{sample.name}” cannot be shown: {reason}. Import its source again to mend this."
        ) from None
    return Response(data, media_type=media_type, headers=headers)


@router.get("/rejections")
def list_rejections(access: Admin, window: Paged) -> Listing[RejectionOut]:
    """Files that could not be imported, each with its reason."""
    (after,) = window.position()
    query = select(Rejection).where(Rejection.project_id == access.project.id, Rejection.id > after)
    with access.read() as db:
        found = db.scalars(query.order_by(Rejection.id).limit(window.limit + 1))
        return window.listing([RejectionOut.model_validate(r) for r in found], lambda r: r.id)
