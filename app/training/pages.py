from fastapi import APIRouter, Response

from terralabel.app.jobs.api import JobOut
from terralabel.app.jobs.queue import latest_job
from terralabel.app.projects.access import Admin
from terralabel.app.projects.actions import RETRAIN
from terralabel.app.training.api import list_versions
from terralabel.app.web.rendering import Tab
from terralabel.app.web.shapes import Paged
from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.selection import DEFAULT_STRATEGY, STRATEGIES

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(120, "Models", "/models"),)


@router.get("/models")
def models_page(access: Admin, window: Paged) -> Response:
    with access.read() as db:
        job = latest_job(db, access.project.id, RETRAIN)
    worth_showing = job and (job.state == "failed" or (job.state != "done" and not job.automatic))
    return access.render(
        "training/models.html",
        versions=list_versions(access, window),
        job=JobOut.model_validate(job) if worth_showing else None,
        classifiers=CLASSIFIERS,
        strategies=STRATEGIES,
        strategy=access.project.strategy or DEFAULT_STRATEGY,
    )
