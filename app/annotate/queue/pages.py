from fastapi import APIRouter, Response

from terralabel.app.annotate.instructions.api import examples_by_class
from terralabel.app.core.projects.access import Annotator

router = APIRouter(prefix="/projects/{slug}")


@router.get("/label")
def label_page(access: Annotator) -> Response:
    with access.read() as db:
        examples = examples_by_class(db, access.project)
    return access.render("annotate/queue/label.html", examples=examples)
