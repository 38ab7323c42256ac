from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from terralabel.app.core.downloads import attachment
from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.projects.access import Admin, Reviewer
from terralabel.app.core.web.shapes import Body, Id
from terralabel.app.exchange.model_files.model_card import ModelCard, ModelSize
from terralabel.app.exchange.model_files.onnx_files import finished_export, onnx_bytes, request_onnx
from terralabel.app.exchange.model_files.writer import write_model
from terralabel.app.learning.api import ModelChoice

router = APIRouter(prefix="/projects/{slug}", tags=["exports"])

ExportChoice = Annotated[Id | None, Query(description="An export's job; by default the newest")]


class NewOnnxModel(Body):
    size: Annotated[ModelSize, Field(description="`small` suits a Raspberry Pi")] = "standard"
    model: Annotated[Id | None, Field(description="By default, the version that serves")] = None


@router.get("/model-file", response_class=StreamingResponse)
def download_model(access: Reviewer, model: ModelChoice = None) -> StreamingResponse:
    """The model as one pickle-free file, for `terralabel predict` and for Python."""
    return StreamingResponse(
        write_model(access.workspace, access.project.id, model),
        media_type="application/octet-stream",
        headers=attachment(f"{access.project.slug}-model.npz"),
    )


@router.post("/onnx", status_code=202)
def start_onnx_export(access: Admin, body: NewOnnxModel | None = None) -> JobOut:
    """Teach a model that runs without terralabel. The job's result is its card."""
    body = body or NewOnnxModel()
    with access.write() as db:
        job = request_onnx(db, access.project, body.size, body.model)
    return JobOut.model_validate(job)


@router.get("/onnx", response_class=Response)
def download_onnx_model(access: Reviewer, job: ExportChoice = None) -> Response:
    """The file that a finished export made."""
    with access.read() as db:
        done = finished_export(db, access.project.id, job)
    name = access.project.slug + "-small" * (done.params["size"] == "small")
    return Response(
        onnx_bytes(access.workspace, done),
        media_type="application/octet-stream",
        headers=attachment(f"{name}.onnx"),
    )


@router.get("/onnx/card")
def onnx_model_card(access: Reviewer, job: ExportChoice = None) -> ModelCard:
    with access.read() as db:
        return ModelCard.model_validate(finished_export(db, access.project.id, job).result)
