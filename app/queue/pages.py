from fastapi import APIRouter, Response

from terralabel.app.projects.access import Annotator
from terralabel.app.web.rendering import Tab

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(10, "Label", "/label", "annotator"),)


@router.get("/label")
def label_page(access: Annotator) -> Response:
    return access.render("queue/label.html")
