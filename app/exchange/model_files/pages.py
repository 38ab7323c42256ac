from fastapi import APIRouter, Response

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.jobs.tables import ACTIVE
from terralabel.app.core.projects.access import Reviewer
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.exchange.model_files.model_card import ModelCard
from terralabel.app.exchange.model_files.onnx_files import (
    ONNX_EXPORT,
    finished_exports,
    obstacle,
    onnx_path,
)
from terralabel.app.learning.versions import served_version

router = APIRouter(prefix="/projects/{slug}")


@router.get("/export/onnx")
def onnx_page(access: Reviewer) -> Response:
    """The running export, and the newest card of each size."""
    project = access.project
    with access.read() as db:
        job, done = latest_job(db, project.id, ONNX_EXPORT), finished_exports(db, project.id)
        version, reason = served_version(db, project), obstacle(db, project)
        names = [each.name for each in load_classes(db, project).live]
    kept = [each for each in done if onnx_path(access.workspace, project.id, each.id).exists()]
    newest = {each.params["size"]: each for each in reversed(kept)}
    return access.render(
        "exchange/model_files/onnx.html",
        job=job and job.state != "done" and JobOut.model_validate(job),
        busy=job and job.state in ACTIVE,
        exports=[(e, ModelCard.model_validate(e.result)) for e in kept if e in newest.values()],
        version=version,
        class_names=names,
        obstacle=reason,
    )
