"""Run the web server with a worker process beside it."""

import gc
import socket
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from sqlalchemy.exc import OperationalError

from terralabel.app.core.accounts.tokens import sign_in_link
from terralabel.app.core.database import is_out_of_room
from terralabel.app.core.logs import start_logging
from terralabel.app.core.web.addresses import DEFAULT_PORT, announced
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem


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
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = workspace.settings.public_url or f"http://{shown}:{listener.getsockname()[1]}"
    with announced(workspace, address), _worker_beside(workspace) if worker else nullcontext():
        start_logging(workspace.settings)
        _allow_many_open_files()
        gc.disable()
        import uvicorn

        from terralabel.app.admin.projects.deletion import finish_deletions
        from terralabel.app.annotate.browse.warm_start import warm_filters
        from terralabel.app.core.web.public_address import network_url
        from terralabel.app.server import create_app

        finish_deletions(workspace)
        warm_filters(workspace)
        # No access log: a sign-in link is a secret, and it is part of an address.
        config = uvicorn.Config(
            create_app(workspace, host),
            log_config=None,
            log_level="warning",
            access_log=False,
            ws="none",
            # Longer than clients and proxies keep an idle connection, or it may close as they send.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
        )
        advice, link = _way_in(workspace, address, landing)
        shared = not workspace.settings.public_url and network_url(host, listener.getsockname()[1])
        others = f"Others on its network reach it at {shared}\n" if shared else ""
        print(
            f"terralabel is running. {advice}:\n\n  {link}\n\n{others}"
            f"Your work is kept in {workspace.root}. Press Ctrl+C to stop.",
            flush=True,
        )
        if browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        # Walking all that start-up made would pause a request at every full collection.
        gc.freeze()
        gc.enable()
        # A writer takes the interpreter back after every statement. At the default of 5 ms, it
        # would wait that long each time, with all other writers queued behind it.
        sys.setswitchinterval(0.0005)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _way_in(workspace: Workspace, address: str, landing: str) -> tuple[str, str]:
    """The words that tell the user how to sign in, and the link to open."""
    try:
        with workspace.write() as db:
            return "Sign in with this link, which works once", sign_in_link(db, address, landing)
    except OperationalError as error:
        if not is_out_of_room(error):
            raise
    return (
        "The workspace's disk is full or read-only. Until that is mended, nobody can label or sign "
        "in. Browsers that are signed in, and API tokens, can read",
        address,
    )


def _allow_many_open_files() -> None:
    """Each large file of an upload is an open temporary file, and a Mac allows 256 at first."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 10_240), hard))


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
