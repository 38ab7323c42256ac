from pathlib import Path
from typing import Annotated

import typer

from terralabel.app.core.terminal import DEFAULT_WORKSPACE, ProjectArgument, WorkspaceOption
from terralabel.app.errors import Problem
from terralabel.app.readers.text import EncodingOption

commands = typer.Typer()


@commands.command("groups")
def groups_command(
    slug: ProjectArgument,
    level: Annotated[
        int | None, typer.Option("--folder", help="A level: 1 is the top, -1 holds the file.")
    ] = None,
    source: Annotated[bool, typer.Option("--source", help="One group a source.")] = False,
    recording: Annotated[
        bool, typer.Option("--recording", help="One group a video or bag.")
    ] = False,
    field: Annotated[
        str | None, typer.Option(help="A field of the samples, such as camera.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="A file with columns name and group.")] = None,
    encoding: EncodingOption = None,
    remove: Annotated[bool, typer.Option("--remove", help="Have no groups.")] = False,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Say which samples share a drive, scene or site, and list the groups."""
    from terralabel.app.core.projects.command_line import open_project
    from terralabel.app.pool.groups import rules
    from terralabel.app.pool.groups.membership import load_groups

    if (level is not None) + source + recording + (field is not None) + (
        csv is not None
    ) + remove > 1:
        raise Problem(
            "Give only one of --folder, --source, --recording, --field, --csv and --remove."
        )
    if encoding and not csv:
        raise Problem("--encoding goes with --csv.")
    workspace, project = open_project(folder, slug)
    if level is not None:
        rules.group_by_folder(workspace, project, level)
    elif source:
        rules.group_by_source(workspace, project)
    elif recording:
        rules.group_by_recording(workspace, project)
    elif field is not None:
        rules.group_by_field(workspace, project, field)
    elif csv:
        rules.group_by_sheet(workspace, project, csv.name, csv.read_bytes(), encoding)
    elif remove:
        rules.ungroup(workspace, project)
    with workspace.read() as db:
        groups = load_groups(db, project)
    if groups is None:
        typer.echo("The project has no groups.")
        return
    counts = groups.sample_counts()
    for name, count in zip(groups.names, counts, strict=True):
        typer.echo(f"{count:>9,}  {name}")
    typer.echo(f"Groups: {len(counts):,}. Samples in none: {len(groups.ids) - sum(counts):,}.")
