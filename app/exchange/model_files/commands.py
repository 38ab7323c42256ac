from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from terralabel.app.core.suffixes import check_suffix
from terralabel.app.core.terminal import DEFAULT_WORKSPACE, ProjectArgument, WorkspaceOption
from terralabel.app.exchange.imports.flags import SOURCE_HELP
from terralabel.app.readers.text import EncodingOption

commands = typer.Typer()

T = TypeVar("T")
TIFF = (".tif", ".tiff")
OutputOption = Annotated[Path, typer.Option(help="The file to write, or - for standard output.")]


@commands.command("export-model")
def export_model(
    slug: ProjectArgument,
    output: OutputOption,
    model: Annotated[int | None, typer.Option(help="The model version.")] = None,
    small: Annotated[bool, typer.Option("--small", help="ONNX for a Raspberry Pi.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the ONNX card as JSON.")] = False,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write a project's model as one file: .npz for `predict` and Python, or .onnx for a robot."""
    from terralabel.app.core.downloads import save
    from terralabel.app.core.projects.command_line import open_project
    from terralabel.app.errors import Problem
    from terralabel.app.exchange.model_files.writer import write_model

    if output.suffix.lower() == ".onnx":
        _export_onnx(slug, output, model, small, as_json, folder)
        return
    if small or as_json:
        raise Problem("--small and --json are for an ONNX model. Name one, such as model.onnx.")
    check_suffix(output, ".npz", "It can write .onnx too.")
    workspace, project = open_project(folder, slug)
    save(write_model(workspace, project.id, model), output)


def _export_onnx(
    slug: str, output: Path, model: int | None, small: bool, as_json: bool, folder: Path
) -> None:
    from terralabel.app.core.downloads import save
    from terralabel.app.core.jobs.foreground import run_to_end
    from terralabel.app.core.projects.command_line import open_project
    from terralabel.app.exchange.model_files.model_card import ModelCard
    from terralabel.app.exchange.model_files.onnx_files import onnx_bytes, request_onnx

    workspace, project = open_project(folder, slug)
    with workspace.write() as db:
        job = request_onnx(db, project, "small" if small else "standard", model)
    card = ModelCard.model_validate(run_to_end(workspace, job))
    save(iter([onnx_bytes(workspace, job)]), output)
    print(card.model_dump_json() if as_json else card.as_text())


@commands.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A file that `export-model` wrote.")],
    source: Annotated[str, typer.Argument(help=SOURCE_HELP)],
    output: Annotated[
        Path, typer.Option(help="A .csv or .jsonl file, a .tif map, a .zip of masks, or -.")
    ] = Path("-"),
    as_json: Annotated[
        bool, typer.Option("--json", help="JSON Lines with every probability, in place of CSV.")
    ] = False,
    whole: Annotated[bool, typer.Option("--whole", help="Do not cut rasters into tiles.")] = False,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="A .tif map of confidence in place of the class.")
    ] = False,
    every: Annotated[
        float | None, typer.Option(help="The seconds between a recording's frames. Default: 1.")
    ] = None,
    topic: Annotated[
        str | None, typer.Option(help="A bag's image topic, if it has several.")
    ] = None,
    ranges: Annotated[
        bool, typer.Option("--ranges", help="A recording's time ranges in place of its frames.")
    ] = False,
    encoding: EncodingOption = None,
    _folder: Annotated[Path | None, typer.Option("--workspace", hidden=True)] = None,
) -> None:
    """Classify a source with a model file. It needs no workspace or server."""
    import sys
    from dataclasses import replace
    from itertools import chain

    from terralabel.app.core.downloads import save
    from terralabel.app.core.settings import Settings
    from terralabel.app.errors import Problem
    from terralabel.app.exchange.maps.map_files import as_geotiff, as_masks
    from terralabel.app.exchange.model_files.answer_files import (
        as_csv,
        as_json_lines,
        ranges_as_csv,
    )
    from terralabel.app.exchange.model_files.bulk import predict_on
    from terralabel.app.learning.outside_recordings import time_ranges
    from terralabel.app.portable.model import load_model, read_header
    from terralabel.app.readers.storage.places import place_at

    faults: list[str] = []

    def note(name: str, reason: str) -> None:
        faults.append(f"{name!r}: {reason}")

    def note_damage(name: str, reason: str) -> None:
        print(f"Only a part of {name!r} is classified: {reason}", file=sys.stderr)

    def some(found: Iterator[T], lack: str = "can be classified") -> Iterator[T]:
        if (first := next(found, None)) is None:
            raise Problem(f"Nothing in {source} {lack}. {''.join(faults[:1])}".strip())
        return chain([first], found)

    suffix, place = output.suffix.lower(), place_at(source, encoding)
    if confidence and suffix not in TIFF:
        raise Problem("--confidence is for a map. Name one with --output, such as map.tif.")
    reading = replace(read_header(model).reading_for(whole), every=every, topic=topic)
    if ranges and reading.region_size:
        raise Problem("This model gives a class to each region, so a frame has no one class.")
    if suffix in (*TIFF, ".zip") and not (as_json or whole or ranges):
        from terralabel.app.exchange.model_files.predicted_maps import PredictedMaps

        maps = PredictedMaps(load_model(model), place, reading, note)
        if suffix in TIFF:
            maps.require_one()
            save(as_geotiff(next(some(maps.rasters()))[1], confidence), output)
        else:
            save(as_masks(some(maps.rasters()), maps.legend), output)
    else:
        as_json = as_json or suffix in (".jsonl", ".ndjson")
        advice = "It can write CSV, JSON Lines, a .tif map or a .zip of masks."
        check_suffix(output, ".jsonl" if as_json else ".csv", advice)
        if scheduler := Settings().dask_scheduler:
            answers = predict_on(scheduler, model, place, reading, note, note_damage)
        else:
            answers = load_model(model).answers(place, reading, note, note_damage)
        if ranges:
            found = some(time_ranges(some(answers)), "is a recording, so there are no time ranges")
            save((as_json_lines if as_json else ranges_as_csv)(found), output)
        else:
            save((as_json_lines if as_json else as_csv)(some(answers)), output)
    for fault in dict.fromkeys(faults):
        print(f"Left out {fault}", file=sys.stderr)
