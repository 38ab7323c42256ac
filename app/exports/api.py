from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from terralabel.app.exports.formats import FORMATS, export, format_named
from terralabel.app.projects.access import Reviewer
from terralabel.app.training.api import ModelChoice

router = APIRouter(prefix="/projects/{slug}", tags=["exports"])


@router.get("/export", response_class=StreamingResponse)
def export_project(
    access: Reviewer,
    name: Annotated[str, Query(alias="format", json_schema_extra={"enum": [*FORMATS]})] = "csv",
    model: ModelChoice = None,
) -> StreamingResponse:
    """Labels and predictions as a streamed file. `source` tells which is which."""
    chosen = format_named(name)
    return StreamingResponse(
        export(access.workspace, access.project.id, chosen, model),
        media_type=chosen.media_type,
        headers={
            "Content-Disposition": f'attachment; filename="{access.project.slug}{chosen.suffix}"'
        },
    )
