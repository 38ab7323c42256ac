import csv
from pathlib import Path
from typing import Annotated

import typer

from terralabel.app.imports import flags
from terralabel.app.terminal import DEFAULT_WORKSPACE, WorkspaceOption

commands = typer.Typer()

HostOption = Annotated[str, typer.Option(help="The address to listen on.")]
PortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, help="Default: 8000, or the next free port.")
]
NoBrowserOption = Annotated[bool, typer.Option("--no-browser", help="Only print the link.")]


@commands.command()
def serve(
    source: Annotated[Path | None, typer.Argument(help=flags.SOURCE_HELP)] = None,
    classes: Annotated[str, typer.Option(help="Class names, separated by commas.")] = "",
    labels_from_folders: flags.FolderLabels = False,
    labels_from_column: flags.ColumnLabels = False,
    tile_size: flags.TileSize = None,
    cloud_mask: flags.CloudMask = None,
    boundary: flags.Boundary = None,
    columns: flags.ColumnRoles = None,
    decimal: flags.Decimal = None,
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    no_browser: NoBrowserOption = False,
    no_worker: Annotated[
        bool, typer.Option("--no-worker", help="Leave jobs to `terralabel worker`.")
    ] = False,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Start the server and the worker. With a source, open its project and import what is new."""
    from terralabel.app.errors import Problem
    from terralabel.app.launch import serving
    from terralabel.app.launch.sources import open_source
    from terralabel.app.pool.options import Options
    from terralabel.app.pool.sources import place_at
    from terralabel.app.workspace import open_workspace

    names = [
        name
        for row in csv.reader(classes.splitlines(), skipinitialspace=True)
        for name in row
        if name.strip()
    ]
    options = flags.options_from(tile_size, cloud_mask, boundary, columns, decimal)
    if source is None and (
        names or labels_from_folders or labels_from_column or options != Options()
    ):
        raise Problem("Classes, labels and tiles belong to a project: name a source as well.")
    place = source and place_at(source)
    listener, workspace, landing = serving.listen(host, port), open_workspace(folder), "/"
    if place:
        project, tiles = open_source(
            workspace,
            place,
            names,
            options,
            folder_labels=labels_from_folders,
            column_labels=labels_from_column,
        )
        if tiles and not tile_size:
            print(f"Cutting tiles of {tiles} pixels. In a new project, --tile-size changes that.")
        landing = f"/projects/{project.slug}/label"
    serving.serve(workspace, listener, host, landing, browser=not no_browser, worker=not no_worker)


@commands.command()
def demo(
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    no_browser: NoBrowserOption = False,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Label a built-in sample of 1,000 tiles. Needs no network."""
    from terralabel.app.launch.demo import PHOTOGRAPHS, demo_source
    from terralabel.app.workspace import open_workspace

    source = demo_source(open_workspace(folder))
    serve(source, ",".join(PHOTOGRAPHS), host=host, port=port, no_browser=no_browser, folder=folder)
