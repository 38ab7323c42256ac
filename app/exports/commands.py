from pathlib import Path
from typing import Annotated

import typer

from terralabel.app.terminal import DEFAULT_WORKSPACE, ProjectArgument, WorkspaceOption

commands = typer.Typer()


@commands.command("export")
def export_project(
    slug: ProjectArgument,
    output: Annotated[Path, typer.Option(help="The file to write, or - for standard output.")],
    name: Annotated[str, typer.Option("--format", help="Such as csv or jsonl.")] = "csv",
    model: Annotated[int | None, typer.Option(help="The model version to predict with.")] = None,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write a project's labels and predictions."""
    import sys

    from terralabel.app.exports.formats import export, format_named
    from terralabel.app.projects.actions import find_project
    from terralabel.app.workspace import open_workspace

    chosen, workspace = format_named(name), open_workspace(folder)
    with workspace.read() as db:
        project = find_project(db, slug)
    pieces = export(workspace, project.id, chosen, model)
    if str(output) == "-":
        sys.stdout.buffer.writelines(pieces)
    else:
        with output.open("wb") as file:
            file.writelines(pieces)
