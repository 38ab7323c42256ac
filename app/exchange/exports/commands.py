from pathlib import Path
from typing import Annotated

import typer

from terralabel.app.core.terminal import DEFAULT_WORKSPACE, ProjectArgument, WorkspaceOption

commands = typer.Typer()


@commands.command("export")
def export_project(
    slug: ProjectArgument,
    output: Annotated[Path, typer.Option(help="The file to write, or - for standard output.")],
    name: Annotated[
        str, typer.Option("--format", help="Such as csv, xlsx, imagefolder or map-package.")
    ] = "csv",
    model: Annotated[int | None, typer.Option(help="The model version to predict with.")] = None,
    only: Annotated[
        str, typer.Option("--filter", help="As in the pool's address: 'label=Forest&name=2024'.")
    ] = "",
    min_confidence: Annotated[
        float | None, typer.Option(help="imagefolder: add predictions at least this confident.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(help="imagefolder: percentages for train, val and test (80,10,10)."),
    ] = None,
    image_prefix: Annotated[
        str | None, typer.Option(help="label-studio: what comes before a sample's name.")
    ] = None,
    confidence: Annotated[
        bool,
        typer.Option("--confidence", help="geotiff, geotiffs: confidence in place of the class."),
    ] = False,
    min_hectares: Annotated[
        float | None, typer.Option(help="map-package: the smallest polygon (ten pixels).")
    ] = None,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write a project's labels and predictions."""
    from terralabel.app.core.downloads import save
    from terralabel.app.core.projects.command_line import open_project
    from terralabel.app.core.suffixes import check_suffix
    from terralabel.app.exchange.exports.formats import export, format_named
    from terralabel.app.exchange.exports.options import ExportOptions

    given = {"min_confidence": min_confidence, "split": split, "image_prefix": image_prefix}
    given |= {"confidence": confidence, "min_hectares": min_hectares}
    options = ExportOptions.model_validate(
        {key: each for key, each in given.items() if each is not None}
    )
    chosen = format_named(name)
    workspace, project = open_project(folder, slug)
    check_suffix(output, chosen.suffix, "Choose another format with --format.")
    save(export(workspace, project.id, chosen, model, options, only), output)
