from fastapi import APIRouter, Response

from terralabel.app.annotate.browse.api import Filtered, list_samples
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.web.shapes import Paged

router = APIRouter(prefix="/projects/{slug}")


@router.get("/pool")
def pool_page(access: Annotator, window: Paged, only: Filtered) -> Response:
    samples = list_samples(access, window, only)
    with access.read() as db:
        classes = {each.name: each for each in load_classes(db, access.project).live}
    return access.render("annotate/browse/pool.html", samples=samples, classes=classes, only=only)
