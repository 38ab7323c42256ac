from fastapi import APIRouter, Request, Response

from terralabel.app.core.accounts.identity import WorkspaceAdmin
from terralabel.app.core.web.templates import render

router = APIRouter()


@router.get("/restore")
def restore_page(request: Request, _: WorkspaceAdmin) -> Response:
    return render(request, "exchange/archives/restore.html")
