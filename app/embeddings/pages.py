from fastapi import APIRouter, Response

from terralabel.app.embeddings.actions import EMBEDDING, standing
from terralabel.app.jobs.api import JobOut
from terralabel.app.jobs.queue import latest_job
from terralabel.app.projects.access import Admin
from terralabel.app.web.rendering import Tab
from terralabel.models.features.deep.backbone import DEFAULT_MODEL

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(125, "Deep features", "/embeddings"),)


@router.get("/embeddings")
def embeddings_page(access: Admin) -> Response:
    with access.read() as db:
        running = latest_job(db, access.project.id, EMBEDDING, "running")
        job = running or latest_job(db, access.project.id, EMBEDDING)
        return access.render(
            "embeddings/embeddings.html",
            standing=standing(db, access.project),
            job=job and JobOut.model_validate(job),
            default_model=DEFAULT_MODEL,
        )
