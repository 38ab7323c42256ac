from typing import Annotated

import typer

from terralabel.app.core.terminal import DEFAULT_WORKSPACE, ProjectArgument, WorkspaceOption
from terralabel.app.exchange.imports.flags import SOURCE_HELP, Flags, with_flags

commands = typer.Typer()


@commands.command("import")
@with_flags
def import_source(
    flags: Flags,
    slug: ProjectArgument,
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add what is new in one or more sources to a project."""
    from terralabel.app.core.jobs.foreground import run_to_end
    from terralabel.app.core.jobs.queue import latest_job
    from terralabel.app.core.projects.command_line import open_project
    from terralabel.app.errors import Problem
    from terralabel.app.exchange.imports.actions import import_as_flagged
    from terralabel.app.exchange.imports.mask_requests import MASKING
    from terralabel.app.exchange.imports.results import result_as_text
    from terralabel.app.readers.storage.places import place_at

    options, places = flags.options(), list(map(place_at, sources))
    workspace, project = open_project(folder, slug)
    with workspace.write() as db:
        job = import_as_flagged(workspace, db, project, places, options, flags)
        masking = latest_job(db, project.id, MASKING) if flags.mask else None
    result = run_to_end(workspace, job)
    if masking:  # It ran first, and may have failed.
        run_to_end(workspace, masking)
    did_something = any(map(result.get, ("added", "known", "changed"))) or "described" in result
    if result["rejected"] == 1 and not did_something:
        raise Problem("“{name}” was not imported: {reason}.".format_map(result["rejections"][0]))
    print(result_as_text(result))
    if flags.watch:
        print("New files are imported while `terralabel serve` or `terralabel worker` runs.")
