from fastapi import APIRouter, Response

from terralabel.app.browse.api import Filtered, list_samples
from terralabel.app.projects.access import Annotator
from terralabel.app.projects.classes import load_classes
from terralabel.app.web.rendering import Tab
from terralabel.app.web.shapes import Paged

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(60, "Pool", "/pool", "annotator"),)


@router.get("/pool")
def pool_page(access: Annotator, window: Paged, only: Filtered) -> Response:
    samples = list_samples(access, window, only)
    with access.read() as db:
        classes = {each.name: each for each in load_classes(db, access.project).live}
    return access.render("browse/pool.html", samples=samples, classes=classes, only=only)
