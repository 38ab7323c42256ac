"""Run the web server with a worker process beside it."""

import socket
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.accounts.tokens import first_admin, sign_in_link
from terralabel.app.errors import Problem
from terralabel.app.imports.actions import start_import
from terralabel.app.logs import start_logging
from terralabel.app.pool.samples import place_of
from terralabel.app.pool.sources import Place
from terralabel.app.pool.tables import Source
from terralabel.app.projects.actions import create_project
from terralabel.app.projects.classes import ensure_classes
from terralabel.app.projects.tables import Project
from terralabel.app.workspace import Workspace

DEFAULT_PORT = 8000


def listen(host: str, port: int | None) -> socket.socket:
    """Without a port: 8000, or the next one that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in range(DEFAULT_PORT, DEFAULT_PORT + 20) if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family, backlog=2048)
        except OSError as error:
            cause = f"Cannot listen on {host} port {candidate}: {error.strerror}"
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise Problem(cause)


def open_source(
    workspace: Workspace, place: Place, classes: Sequence[str], *, labels_from_folders: bool = False
) -> Project:
    """Make or reopen the project of a source, and queue the import of what is new in it."""
    with workspace.write() as db:
        name = place.name if place.kind == "folder" else Path(place.name).stem
        project = _project_of(workspace, db, place, name) or create_project(db, name or "images")
        ensure_classes(db, project, classes)
        labels_by = first_admin(db).id if labels_from_folders else None
        start_import(workspace, db, project, [place], labels_by=labels_by)
    return project


def serve(
    workspace: Workspace,
    listener: socket.socket,
    host: str,
    landing: str,
    *,
    browser: bool,
    worker: bool = True,
) -> None:
    """Serve until interrupted. The sign-in link leads to the page `landing`."""
    with _worker_beside(workspace) if worker else nullcontext():
        start_logging(workspace.settings)
        import uvicorn

        from terralabel.app.server import create_app

        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
            host, f"[{host}]" if ":" in host else host
        )
        address = workspace.settings.public_url or f"http://{shown}:{listener.getsockname()[1]}"
        # No access log: a sign-in link is a secret, and it is part of an address.
        config = uvicorn.Config(
            create_app(workspace, host),
            log_config=None,
            log_level="warning",
            access_log=False,
            ws="none",
            timeout_graceful_shutdown=3,
        )
        with workspace.write() as db:
            link = sign_in_link(db, address, landing)
        print(
            f"terralabel is running. Sign in with this link, which works once:\n\n  {link}\n",
            flush=True,
        )
        if browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


@contextmanager
def _worker_beside(workspace: Workspace) -> Iterator[None]:
    """Keep a worker running. It ends when its input closes, so even a killed server leaves none."""
    command = [sys.executable, "-P", "-m", "terralabel.app.cli", "worker", "--attached"]
    command += ["--workspace", str(workspace.root)]
    stop = threading.Event()

    def supervise() -> None:
        while not stop.is_set():
            with subprocess.Popen(command, stdin=subprocess.PIPE) as worker:
                while worker.poll() is None and not stop.wait(0.3):
                    pass
            stop.wait(0.5)

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join(timeout=10)


def _project_of(workspace: Workspace, db: Session, place: Place, name: str) -> Project | None:
    """The project with this source, or else one of this name whose source has gone: it moved."""
    sources = db.execute(
        select(Source, Project).join(Project).where(Source.name == place.name)
    ).all()
    paths = [(place_of(workspace, source).path, project) for source, project in sources]
    same = (project for path, project in paths if path == place.path)
    moved = (project for path, project in paths if project.name == name and not path.exists())
    return next(same, None) or next(moved, None)
