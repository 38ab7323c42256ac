from fastapi import APIRouter, Response

from terralabel.app.exports.formats import FORMATS
from terralabel.app.labeling.current import class_counts
from terralabel.app.projects.access import Reviewer
from terralabel.app.training.versions import served_version
from terralabel.app.web.rendering import Tab

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(90, "Export", "/export", "reviewer"),)


@router.get("/export")
def export_page(access: Reviewer) -> Response:
    with access.read() as db:
        version = served_version(db, access.project)
        formats = {name: each for name, each in FORMATS.items() if each.applies(db, access.project)}
        labeled = any(class_counts(db, access.project))
    return access.render("exports/export.html", formats=formats, version=version, labeled=labeled)
