"""Ask for an ONNX model, and find the file that its job made."""

from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Conflict, NotFound
from terralabel.app.exchange.model_files.model_card import ModelSize
from terralabel.app.learning.versions import usable_version
from terralabel.app.pool.forms import reading_of

ONNX_EXPORT = "export"
KEPT = 4
INSTEAD = "Export a .npz model file, which `terralabel predict` runs."


def obstacle(db: Session, project: Project) -> str | None:
    """Why this project can have no ONNX model."""
    reading = reading_of(db, project)
    takes = "An ONNX model takes 8-bit red, green and blue pixels, and this project's samples"
    if reading.columns:
        return f"{takes} are rows of a table. {INSTEAD}"
    if (bands := reading.radiometry.bands or 3) > 3:
        return f"{takes} have {bands} bands. {INSTEAD}"
    if reading.radiometry.low is not None:
        return f"{takes} have deeper values. {INSTEAD}"
    return None


def request_onnx(db: Session, project: Project, size: ModelSize, model: int | None) -> Job:
    """Without a number, the version that serves when the job starts."""
    if reason := obstacle(db, project):
        raise Conflict(reason)
    usable_version(db, project, model)
    return enqueue(db, project.id, ONNX_EXPORT, {"size": size, "model": model})


def onnx_folder(workspace: Workspace, project_id: int) -> Path:
    return workspace.cache / f"onnx-{project_id}"


def onnx_path(workspace: Workspace, project_id: int, job_id: int) -> Path:
    return onnx_folder(workspace, project_id) / f"{job_id}.onnx"


def finished_exports(db: Session, project_id: int) -> list[Job]:
    """Those whose files are kept, newest first."""
    done = select(Job).filter_by(project_id=project_id, kind=ONNX_EXPORT, state="done")
    return list(db.scalars(done.order_by(Job.id.desc()).limit(KEPT)))


def finished_export(db: Session, project_id: int, job_id: int | None) -> Job:
    """Without an id, the newest."""
    for job in finished_exports(db, project_id):
        if job_id in (None, job.id):
            return job
    if job_id is None:
        raise NotFound("No ONNX model has been exported yet.")
    raise NotFound(f"Job {job_id} is not among this project's last {KEPT} finished ONNX exports.")


def onnx_bytes(workspace: Workspace, job: Job) -> bytes:
    try:
        return onnx_path(workspace, job.project_id, job.id).read_bytes()
    except FileNotFoundError:
        raise NotFound("The model's file has left the cache. Export it again.") from None
