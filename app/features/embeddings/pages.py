from fastapi import APIRouter, Response

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.projects.access import Admin
from terralabel.app.features.embeddings.status import (
    EMBEDDING,
    FEATURES,
    active_job,
    feature_status,
)
from terralabel.app.features.feature_set import feature_set
from terralabel.app.features.index import newest_index

router = APIRouter(prefix="/projects/{slug}")


@router.get("/embeddings")
def embeddings_page(access: Admin) -> Response:
    project = access.project
    with access.read() as db:
        ended = filter(None, (latest_job(db, project.id, kind) for kind in (EMBEDDING, FEATURES)))
        job = active_job(db, project, EMBEDDING, FEATURES) or max(
            ended, key=lambda job: job.id, default=None
        )
        record = newest_index(db, project.id)
        return access.render(
            "features/embeddings/embeddings.html",
            features=feature_status(db, project),
            titles=[feature_set(key).title for key in record.feature_sets] if record else [],
            job=job and JobOut.model_validate(job),
            default_model=access.workspace.settings.backbone,
        )
