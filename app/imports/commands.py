from pathlib import Path
from typing import Annotated

import typer

from terralabel.app.terminal import DEFAULT_WORKSPACE, ProjectArgument, WorkspaceOption

commands = typer.Typer()

FolderLabelsOption = Annotated[
    bool, typer.Option("--labels-from-folders", help="Label each file by the folder it is in.")
]


@commands.command("import")
def import_source(
    slug: ProjectArgument,
    source: Annotated[Path, typer.Argument(help="A folder, a zip or an image.")],
    labels_from_folders: FolderLabelsOption = False,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add what is new in a source to a project."""
    from terralabel.app.accounts.tokens import first_admin
    from terralabel.app.imports.actions import start_import
    from terralabel.app.jobs.foreground import run_to_end
    from terralabel.app.pool.sources import place_at
    from terralabel.app.projects.actions import find_project
    from terralabel.app.workspace import open_workspace

    place, workspace = place_at(source), open_workspace(folder)
    with workspace.write() as db:
        labels_by = first_admin(db).id if labels_from_folders else None
        job = start_import(workspace, db, find_project(db, slug), [place], labels_by=labels_by)
    result = run_to_end(workspace, job)
    for rejection in result["rejections"]:
        print(f"{rejection['name']!r}: {rejection['reason']}")
    print("Added {added:,}, already there {known:,}, rejected {rejected:,}.".format_map(result))
