"""A server on this machine, which runs until it is closed or Python ends."""

import atexit
import subprocess
import sys
from collections.abc import Sequence
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from terralabel.client.connection import Connection, ServerError, as_server_error
from terralabel.client.project import Project
from terralabel.client.server import FeatureChoice, Server, class_list
from terralabel.client.shapes import Job
from terralabel.client.uploads import PathLike, full_path

if TYPE_CHECKING:
    from terralabel.app.core.workspace import Workspace

_open: "dict[PathLike, LocalServer]" = {}


def start(*, workspace: PathLike | None = None) -> "LocalServer":
    """The server of a workspace, by default the command's. One that runs already is joined."""
    from terralabel.app.core.settings import Settings
    from terralabel.app.core.web.addresses import running_address
    from terralabel.app.core.workspace import ensure_workspace

    folder = full_path(workspace or Settings().workspace).resolve()
    if (server := _open.get(folder)) and not running_address(server.workspace):
        server.close()
    if folder not in _open:
        with as_server_error():
            _open[folder] = LocalServer(ensure_workspace(folder))
    return _open[folder]


def serve(
    source: PathLike,
    classes: Sequence[str] = (),
    *,
    workspace: PathLike | None = None,
    features: FeatureChoice | None = None,
    **options: Any,
) -> Project:
    """Like `terralabel serve SOURCE`: its project, once what is new in it has been imported.

    The options are the command's, such as `tile_size=64` or `labels_from_folders=True`.
    """
    from terralabel.app.admin.launch.sources import open_sources
    from terralabel.app.exchange.imports.flags import Flags
    from terralabel.app.readers.storage.places import place_at

    with as_server_error():
        flags, place, names = Flags(**options), place_at(str(source)), class_list(classes)
        server = start(workspace=workspace)
        opened, _ = open_sources(server.workspace, [place], names, flags.options(), flags)
    project = server.project(opened.slug)
    if features:
        project.request("PATCH", "", json={"features": features})
    jobs = project.request("GET", "/jobs")["items"]
    project.finish_import(next(Job(**job) for job in jobs if job["kind"] == "import"))
    return project


class LocalServer(Server):
    is_local = True

    def __init__(self, workspace: "Workspace") -> None:
        from terralabel.app.core.accounts.tokens import first_admin, issue_token
        from terralabel.app.core.web.addresses import running_address

        self.workspace, self._process = workspace, None
        if not (url := running_address(workspace)):
            self._process, url = _launch(workspace)
        with workspace.write() as db:
            self._token = issue_token(db, first_admin(db), "api", name="Python client")
        super().__init__(Connection(url, self._token))
        atexit.register(self.close)

    def link_to(self, page: str) -> str:
        """It signs the admin in, once."""
        from terralabel.app.core.accounts.tokens import sign_in_link

        with self.workspace.write() as db:
            return sign_in_link(db, self.url, page)

    def close(self) -> None:
        """Revoke the client's token, and stop the server if the client started it."""
        from terralabel.app.core.accounts.tokens import find_token

        if _open.get(self.workspace.root) is not self:
            return
        del _open[self.workspace.root]
        super().close()
        if self._process:
            self._process.communicate()
        if self.workspace.root.exists():
            with self.workspace.write() as db:
                if found := find_token(db, "api", self._token):
                    db.delete(found[0])
        self.workspace.engine.dispose()


def _launch(workspace: "Workspace") -> tuple[subprocess.Popen[bytes], str]:
    """The process, and its address once it listens."""
    command = [sys.executable, "-P", "-m", "terralabel.app.cli", "serve", "--attached"]
    with TemporaryFile() as log:
        process = subprocess.Popen(
            [*command, "--no-browser", "--port", "0", "--workspace", workspace.root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            # Apart from Python's own group, so that interrupting a cell does not stop it.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert process.stdout
        if link := next((line for line in process.stdout if line.startswith(b"  http")), None):
            return process, link.decode().strip().partition("/sign-in/")[0]
        process.communicate()
        log.seek(0)
        raise ServerError(f"The server did not start. {log.read().decode(errors='replace')}")
