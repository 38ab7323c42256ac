from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from terralabel.app.annotate.filters.query import FilterText
from terralabel.app.core.downloads import attachment
from terralabel.app.core.projects.access import Reviewer
from terralabel.app.core.web.shapes import Id
from terralabel.app.exchange.exports.formats import export, export_formats, format_named
from terralabel.app.exchange.exports.options import ExportOptions

router = APIRouter(prefix="/projects/{slug}", tags=["exports"])


class ExportQuery(ExportOptions):
    format: Annotated[str, Field(json_schema_extra={"enum": [*export_formats()]})] = "csv"
    model: Annotated[Id | None, Field(description="The model version to predict with")] = None
    filter: FilterText = ""


@router.get("/export", response_class=StreamingResponse)
def export_project(access: Reviewer, query: Annotated[ExportQuery, Query()]) -> StreamingResponse:
    """Labels and predictions as a streamed file. `source` tells which is which."""
    chosen = format_named(query.format)
    ending = "-confidence" if query.confidence else "-filtered" if query.filter else ""
    return StreamingResponse(
        export(access.workspace, access.project.id, chosen, query.model, query, query.filter),
        media_type=chosen.media_type,
        headers=attachment(access.project.slug + ending + chosen.suffix),
    )
