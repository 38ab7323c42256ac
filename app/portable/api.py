from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from terralabel.app.exports.sending import attachment
from terralabel.app.portable.saving import write_model
from terralabel.app.projects.access import Reviewer
from terralabel.app.training.api import ModelChoice

router = APIRouter(prefix="/projects/{slug}", tags=["exports"])


@router.get("/model-file", response_class=StreamingResponse)
def download_model(access: Reviewer, model: ModelChoice = None) -> StreamingResponse:
    """The model as one pickle-free file, for `terralabel predict` and for Python."""
    return StreamingResponse(
        write_model(access.workspace, access.project.id, model),
        media_type="application/octet-stream",
        headers=attachment(f"{access.project.slug}-model.npz"),
    )
