"""Ask for another mask."""

from sqlalchemy.orm import Session

from terralabel.app.core.jobs.queue import enqueue, latest_job
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import Conflict
from terralabel.app.pool.forms import reading_of
from terralabel.app.readers.images.masks import Boxes, checked_mask

MASKING = "mask"


def may_be_masked(db: Session, project: Project) -> bool:
    reading = reading_of(db, project)
    return not (reading.columns or reading.tile_size)


def is_applied(db: Session, project: Project, boxes: Boxes) -> bool:
    """Whether the project has this mask, and all its features follow it."""
    job = latest_job(db, project.id, MASKING)
    return boxes == project.radiometry.get("mask", []) and (job is None or job.state == "done")


def start_masking(db: Session, project: Project, boxes: Boxes) -> Job:
    boxes = checked_mask(boxes)
    if not may_be_masked(db, project):
        raise Conflict("A mask is for photographs and frames. This project holds tiles or rows.")
    if is_applied(db, project, boxes):
        return enqueue(db, project.id, MASKING, {"boxes": boxes, "is_applied": True})
    refuse_if_published(project)
    return enqueue(db, project.id, MASKING, {"boxes": boxes})


def refuse_if_published(project: Project) -> None:
    if project.published_model:
        raise Conflict(
            f"Model {project.published_model} is published, and learned with the mask as it is. "
            "Stop publishing it on the Models page, change the mask, and publish the new model."
        )
