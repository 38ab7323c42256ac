"""The command-line options that say how a source is read."""

from pathlib import Path
from typing import Annotated

import typer

from terralabel.app import limits
from terralabel.app.errors import Problem
from terralabel.app.pool.options import Options, Role
from terralabel.app.pool.sources import place_at

SOURCE_HELP = "A folder, a zip, an image, a raster or a table."

FolderLabels = Annotated[
    bool, typer.Option("--labels-from-folders", help="Label each file by the folder it is in.")
]
ColumnLabels = Annotated[
    bool, typer.Option("--labels-from-column", help="Label each row by its label column.")
]
TileSize = Annotated[
    int | None,
    typer.Option(
        min=limits.SMALLEST_TILE,
        max=limits.LARGEST_TILE,
        help="Cut rasters into tiles of this many pixels.",
    ),
]
CloudMask = Annotated[Path | None, typer.Option(help="A raster that is not 0 where clouds are.")]
Boundary = Annotated[Path | None, typer.Option(help="GeoJSON polygons that tiles must lie in.")]
ColumnRoles = Annotated[
    list[str] | None,
    typer.Option("--column", help="NAME=feature, id, label, image or ignore. May be repeated."),
]
Decimal = Annotated[str | None, typer.Option(help="A table's decimal mark, if it is ambiguous.")]

ROLES: tuple[Role, ...] = ("feature", "id", "label", "image", "ignore")


def options_from(
    tile_size: int | None,
    cloud_mask: Path | None,
    boundary: Path | None,
    columns: list[str] | None,
    decimal: str | None,
) -> Options:
    roles: dict[str, Role] = {}
    for column in columns or ():
        name, _, word = column.rpartition("=")
        role = next((role for role in ROLES if role == word), None)
        if not name or role is None:
            raise Problem(f"--column takes NAME=ROLE, where ROLE is one of {', '.join(ROLES)}.")
        roles[name] = role
    if decimal not in (None, ".", ","):
        raise Problem("--decimal takes “.” or “,”.")
    mask, polygons = (place_at(path) if path else None for path in (cloud_mask, boundary))
    return Options(
        tile_size, mask, polygons, roles, "," if decimal == "," else "." if decimal else None
    )
