from fastapi import APIRouter, Response

from terralabel.app.label_imports.api import list_label_imports
from terralabel.app.label_imports.preview import OUTCOMES
from terralabel.app.label_imports.readers import all_readers
from terralabel.app.projects.access import Admin
from terralabel.app.web.rendering import Tab
from terralabel.app.web.shapes import Paged

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(105, "Import labels", "/import-labels"),)


@router.get("/import-labels")
def import_labels_page(access: Admin, window: Paged) -> Response:
    return access.render(
        "label_imports/import.html",
        readers=all_readers(),
        outcomes=OUTCOMES,
        imports=list_label_imports(access, window),
    )
