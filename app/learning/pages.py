from fastapi import APIRouter, Response

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.projects.actions import RETRAIN
from terralabel.app.core.web.shapes import Paged
from terralabel.app.learning.api import list_versions
from terralabel.app.learning.requests import unfinished_fitting
from terralabel.app.learning.spaces import feature_weights
from terralabel.app.learning.versions import classifier_of, served_version
from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.selection import DEFAULT_STRATEGY, STRATEGIES

router = APIRouter(prefix="/projects/{slug}")


@router.get("/models")
def models_page(access: Admin, window: Paged) -> Response:
    with access.read() as db:
        jobs = latest_job(db, access.project.id, RETRAIN), unfinished_fitting(db, access.project)
        version = served_version(db, access.project)
        weights = feature_weights(db, version) if version else []
    return access.render(
        "learning/models.html",
        versions=list_versions(access, window),
        jobs=[JobOut.model_validate(job) for job in jobs if job and _worth_showing(job)],
        weights=weights,
        classifiers=CLASSIFIERS,
        chosen=classifier_of(access.project),
        strategies=STRATEGIES,
        strategy=access.project.strategy or DEFAULT_STRATEGY,
    )


def _worth_showing(job: Job) -> bool:
    return job.state == "failed" or (job.state != "done" and not job.automatic)
