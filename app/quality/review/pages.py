from fastapi import APIRouter, Response

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.projects.access import Reviewer
from terralabel.app.quality.review.flags import REFINEMENT, Kind, count_flags

router = APIRouter(prefix="/projects/{slug}")


@router.get("/review")
def review_page(access: Reviewer, show: Kind = "suspect") -> Response:
    with access.read() as db:
        job = latest_job(db, access.project.id, REFINEMENT)
        finished = latest_job(db, access.project.id, REFINEMENT, "done")
        suspects = count_flags(db, access.project, "suspect")
        predictions = count_flags(db, access.project, "prediction")
    return access.render(
        "quality/review/review.html",
        show=show,
        counts={"suspect": suspects, "prediction": predictions},
        job=job and JobOut.model_validate(job),
        finished=finished,
    )
