import typer

from terralabel.app.core.terminal import DEFAULT_WORKSPACE, AttachedOption, WorkspaceOption
from terralabel.app.registry import importing

commands = typer.Typer()


@commands.command()
def worker(
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
    attached: AttachedOption = False,
) -> None:
    """Run jobs apart from the server."""
    import os
    import signal
    import threading

    with importing():
        from terralabel.app.core.jobs.processes import lower_priority
        from terralabel.app.core.jobs.worker import working
        from terralabel.app.core.lifeline import when_input_closes
        from terralabel.app.core.logs import start_logging
        from terralabel.app.core.workspace import ensure_workspace

    # Idle BLAS threads would otherwise spin on the cores that the server needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    signal.signal(signal.SIGINT, signal.SIG_IGN if attached else lambda *_: stop.set())
    if attached:
        when_input_closes(stop.set)
    # The server and the browser come first: nobody waits for the model.
    lower_priority(10)
    workspace = ensure_workspace(folder)
    start_logging(workspace.settings)
    with working(workspace):
        # On Windows, Ctrl+C does not interrupt a wait.
        while not stop.wait(0.5):
            pass
