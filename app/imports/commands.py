from pathlib import Path
from typing import Annotated

import typer

from terralabel.app.imports import flags
from terralabel.app.terminal import DEFAULT_WORKSPACE, ProjectArgument, WorkspaceOption

commands = typer.Typer()


@commands.command("import")
def import_source(
    slug: ProjectArgument,
    source: Annotated[Path, typer.Argument(help=flags.SOURCE_HELP)],
    labels_from_folders: flags.FolderLabels = False,
    labels_from_column: flags.ColumnLabels = False,
    tile_size: flags.TileSize = None,
    cloud_mask: flags.CloudMask = None,
    boundary: flags.Boundary = None,
    columns: flags.ColumnRoles = None,
    decimal: flags.Decimal = None,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add what is new in a source to a project."""
    from terralabel.app.accounts.tokens import first_admin
    from terralabel.app.errors import Problem
    from terralabel.app.imports.actions import start_import
    from terralabel.app.jobs.foreground import run_to_end
    from terralabel.app.pool.sources import place_at
    from terralabel.app.projects.actions import find_project
    from terralabel.app.workspace import open_workspace

    options = flags.options_from(tile_size, cloud_mask, boundary, columns, decimal)
    place, workspace = place_at(source), open_workspace(folder)
    with workspace.write() as db:
        admin = first_admin(db).id
        job = start_import(
            workspace,
            db,
            find_project(db, slug),
            [place],
            options=options,
            labels_by=admin if labels_from_folders else None,
            column_labels_by=admin if labels_from_column else None,
        )
    result = run_to_end(workspace, job)
    if result["rejected"] == 1 and not (result["added"] or result["known"] or result["changed"]):
        raise Problem("“{name}” was not imported: {reason}.".format_map(result["rejections"][0]))
    for rejection in result["rejections"]:
        print(f"{rejection['name']!r}: {rejection['reason']}")
    for role in "id", "label", "image", "ignore":
        if names := [name for name, given in result.get("columns", {}).items() if given == role]:
            print(f"Not a feature ({role}): {', '.join(map(repr, names))}")
    if any((left_out := result.get("left_out", {})).values()):
        print(
            "Left out: {empty:,} empty, {cloudy:,} cloudy, {outside:,} outside.".format_map(
                left_out
            )
        )
    if lost := result.get("missing_images"):
        print(f"{lost:,} rows name an image that was not found.")
    print("Added {added:,}, already there {known:,}, rejected {rejected:,}.".format_map(result))
