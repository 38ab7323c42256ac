from fastapi import APIRouter, Response

from terralabel.app import registry
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.web.shapes import Paged
from terralabel.app.exchange.label_imports.api import list_label_imports
from terralabel.app.exchange.label_imports.preview import OUTCOMES
from terralabel.app.readers.gis.files import SIDECARS

router = APIRouter(prefix="/projects/{slug}")


@router.get("/import-labels")
def import_labels_page(access: Admin, window: Paged) -> Response:
    return access.render(
        "exchange/label_imports/import.html",
        readers=registry.load(registry.LABEL_FORMATS),
        sidecars=SIDECARS,
        outcomes=OUTCOMES,
        imports=list_label_imports(access, window),
    )
