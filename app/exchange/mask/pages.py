from fastapi import APIRouter, Response
from sqlalchemy import select

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.web.shapes import Id
from terralabel.app.errors import Conflict, NotFound
from terralabel.app.exchange.imports.mask_requests import MASKING, may_be_masked
from terralabel.app.pool.display import encoded
from terralabel.app.pool.samples import scene_file
from terralabel.app.pool.tables import SCENE_HAS_TILES, Content, Sample, Scene
from terralabel.app.readers.scenes.layout import Window
from terralabel.app.readers.storage.places import Unreadable

router = APIRouter(prefix="/projects/{slug}")

EXAMPLES = 8
SIDE = 1280


@router.get("/mask")
def mask_page(access: Admin) -> Response:
    project = access.project
    # In an order that takes the examples from all over the pool.
    scenes = select(Scene.id, Scene.name).where(Scene.project_id == project.id, SCENE_HAS_TILES)
    samples = select(Sample.id, Sample.name).join(Content).where(Content.project_id == project.id)
    with access.read() as db:
        is_possible, job = may_be_masked(db, project), latest_job(db, project.id, MASKING)
        pictures = [
            (name, f"{access.page_url}/mask/scenes/{id_}")
            for id_, name in db.execute(scenes.order_by(Scene.id % 7, Scene.id).limit(EXAMPLES))
        ] or [
            (name, access.image_url(id_))
            for id_, name in db.execute(samples.order_by(Content.digest).limit(EXAMPLES))
        ]
    return access.render(
        "exchange/mask/mask.html",
        is_possible=is_possible,
        pictures=pictures,
        boxes=job.params["boxes"] if job else project.radiometry.get("mask", []),
        job=job and JobOut.model_validate(job),
    )


@router.get("/mask/scenes/{scene_id}")
def whole_scene(access: Admin, scene_id: Id) -> Response:
    """All of a picture that is cut into regions."""
    from terralabel.app.readers.scenes.rgba import read_rgba

    with access.read() as db:
        scene = db.get(Scene, scene_id)
        if scene is None or scene.project_id != access.project.id:
            raise NotFound(f"This project has no scene {scene_id}.")
        file = scene_file(access.workspace, db, scene)
    width, height = file.layout.width, file.layout.height
    scale = min(1, SIDE / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    try:
        shown = read_rgba(file, Window(0, 0, width, height), size)[:, :, :3]
    except Unreadable as reason:
        raise Conflict(f"“{file.name}” cannot be shown: {reason}.") from None
    data, media_type = encoded(shown, SIDE, lossy=True)
    return Response(data, media_type=media_type)
