from fastapi import APIRouter, Request, Response

from terralabel.app.accounts.identity import WorkspaceAdmin
from terralabel.app.web.rendering import render

router = APIRouter()


@router.get("/restore")
def restore_page(request: Request, _: WorkspaceAdmin) -> Response:
    return render(request, "archives/restore.html")
