from fastapi import APIRouter, Response

from terralabel.app.guide.examples import examples_by_class
from terralabel.app.projects.access import Annotator
from terralabel.app.web.rendering import Tab

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(10, "Label", "/label", "annotator"),)


@router.get("/label")
def label_page(access: Annotator) -> Response:
    with access.read() as db:
        examples = examples_by_class(db, access.project)
    return access.render("queue/label.html", examples=examples)
