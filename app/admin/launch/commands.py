import csv
import signal
from typing import Annotated

import typer

from terralabel.app.admin.launch.options import FeaturesOption
from terralabel.app.core.lifeline import when_input_closes
from terralabel.app.core.terminal import DEFAULT_WORKSPACE, AttachedOption, WorkspaceOption
from terralabel.app.exchange.imports.flags import SOURCE_HELP, Flags, with_flags
from terralabel.app.registry import importing

commands = typer.Typer()

HostOption = Annotated[str, typer.Option(help="The address to listen on.")]
PortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, help="Default: 8000, or the next free port.")
]
NoBrowserOption = Annotated[bool, typer.Option("--no-browser", help="Only print the link.")]


@commands.command()
@with_flags
def serve(
    flags: Flags,
    sources: Annotated[list[str] | None, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)] = None,
    classes: Annotated[str, typer.Option(help="Class names, separated by commas.")] = "",
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    no_browser: NoBrowserOption = False,
    no_worker: Annotated[
        bool, typer.Option("--no-worker", help="Leave jobs to `terralabel worker`.")
    ] = False,
    features: FeaturesOption = None,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
    attached: AttachedOption = False,
) -> None:
    """Start the server and the worker. With sources, open their project and import what is new."""
    with importing():
        from terralabel.app.admin.launch import web_server
        from terralabel.app.admin.launch.sources import announce_import, open_sources
        from terralabel.app.core.projects.tables import Project
        from terralabel.app.core.workspace import ensure_workspace
        from terralabel.app.errors import Problem
        from terralabel.app.features.embeddings.actions import choose_features
        from terralabel.app.readers.storage.places import place_at

    if attached:
        when_input_closes(lambda: signal.raise_signal(signal.SIGTERM))
    names = [
        name
        for row in csv.reader(classes.splitlines(), skipinitialspace=True)
        for name in row
        if name.strip()
    ]
    if not sources and (names or flags != Flags()):
        raise Problem("Classes, labels and tiles belong to a project: name a source as well.")
    options, places = flags.options(), list(map(place_at, sources or ()))
    listener, workspace, landing = web_server.listen(host, port), ensure_workspace(folder), "/"
    if places:
        project, options = open_sources(workspace, places, names, options, flags)
        if options.regions and not flags.regions:
            print("Cutting regions. In a new project, --tile-size or --no-regions changes that.")
        if (tiles := options.tile_size) and not flags.tile_size:
            print(f"Cutting tiles of {tiles} pixels. In a new project, --tile-size changes that.")
        if features:  # A project that is opened again changes only when the option is given.
            with workspace.write() as db:
                choose_features(db, db.get_one(Project, project.id), workspace.settings.features)
        announce_import(workspace, project)
        landing = f"/projects/{project.slug}/label"
    web_server.serve(
        workspace, listener, host, landing, browser=not no_browser, worker=not no_worker
    )


@commands.command()
def demo(
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    no_browser: NoBrowserOption = False,
    features: FeaturesOption = None,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Label a built-in sample of 1,000 tiles. It works without a network."""
    from terralabel.app.admin.launch.demo import PHOTOGRAPHS, demo_source
    from terralabel.app.core.workspace import ensure_workspace

    source = demo_source(ensure_workspace(folder))
    serve(
        sources=[str(source)],
        classes=",".join(PHOTOGRAPHS),
        host=host,
        port=port,
        no_browser=no_browser,
        features=features,
        folder=folder,
    )
