"""The web app, put together from the features' routers."""

import mimetypes
from importlib.metadata import version
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from sqlalchemy import select

from terralabel.app import registry
from terralabel.app.core.web.guard import Guard
from terralabel.app.core.web.metrics import Metrics, Observer
from terralabel.app.core.web.problems import handle_problems
from terralabel.app.core.web.state import API
from terralabel.app.core.web.templates import render
from terralabel.app.core.workspace import Workspace

STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(workspace: Workspace, host: str = "localhost") -> FastAPI:
    """`host` is the name the server listens on, and so one that requests may use."""
    app = FastAPI(
        title="terralabel",
        version=version("terralabel"),
        description="Errors are `application/problem+json` with a `detail` that names the cause.",
        docs_url=None,
        redoc_url=None,
    )
    app.state.workspace = workspace
    app.add_middleware(Guard, settings=workspace.settings, host=host)
    app.state.metrics = metrics = Metrics()
    app.add_middleware(Observer, metrics=metrics)
    handle_problems(app)
    for router in registry.load(registry.API_ROUTERS):
        app.include_router(router, prefix=API)
    for pages in registry.load(registry.PAGES):
        app.include_router(pages.router, include_in_schema=False)
    # Windows' registry may say `text/plain`, and browsers then refuse the file.
    for suffix, media_type in STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    # Links, because a development install links to each file of the checkout.
    app.mount(
        "/static", StaticFiles(directory=str(files("terralabel.static")), follow_symlink=True)
    )

    @app.get("/healthz", tags=["server"])
    def health() -> dict[str, str]:
        """200 once the server can reach its database. Needs no token."""
        with workspace.read() as db:
            db.execute(select(1))
        return {"status": "ok"}

    @app.get("/docs", include_in_schema=False)
    def api_docs(request: Request) -> Response:
        return render(request, "api_docs.html")

    return app
