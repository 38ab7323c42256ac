from fastapi import APIRouter, Request, Response

from terralabel.app.core.accounts.identity import WorkspaceAdmin
from terralabel.app.core.projects.access import Reviewer
from terralabel.app.core.web.templates import render
from terralabel.app.exchange.exports.formats import export_formats
from terralabel.app.labels.current import class_counts
from terralabel.app.learning.versions import served_version

router = APIRouter()


@router.get("/projects/{slug}/export")
def export_page(access: Reviewer) -> Response:
    with access.read() as db:
        version = served_version(db, access.project)
        formats = {
            name: each
            for name, each in export_formats().items()
            if each.applies(db, access.project)
        }
        labeled = any(class_counts(db, access.project))
    return access.render(
        "exchange/exports/export.html", formats=formats, version=version, labeled=labeled
    )


@router.get("/restore")
def restore_page(request: Request, _: WorkspaceAdmin) -> Response:
    return render(request, "exchange/archives/restore.html")
