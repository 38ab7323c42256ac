"""The command-line options that say how a source is imported, for every command that takes one."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Literal, get_args

import typer

from terralabel.app.core import limits
from terralabel.app.errors import Problem
from terralabel.app.readers.options import LARGEST_REGION, SMALLEST_REGION, Options, Role
from terralabel.app.readers.storage.places import place_at
from terralabel.app.readers.text import EncodingOption

SOURCE_HELP = "A folder, zip, image, video, bag, raster or table: a path or an s3:// address."
ROLES: tuple[Role, ...] = get_args(Role)

TileSize = Annotated[
    int | None,
    typer.Option(
        min=limits.SMALLEST_TILE,
        max=limits.LARGEST_TILE,
        help="Cut rasters into tiles of this many pixels.",
    ),
]
ColumnRoles = Annotated[
    list[str] | None,
    typer.Option("--column", help="NAME=feature, id, label, image or ignore. May be repeated."),
]
Decimal = Annotated[str | None, typer.Option(help="A table's decimal mark, if it is ambiguous.")]


@dataclass(frozen=True)
class Flags:
    labels_from_folders: Annotated[
        bool, typer.Option("--labels-from-folders", help="Label each file by its class folder.")
    ] = False
    labels_from_column: Annotated[
        bool, typer.Option("--labels-from-column", help="Label by a table's class column.")
    ] = False
    watch: Annotated[bool, typer.Option("--watch", help="Import new files as they arrive.")] = False
    no_watch: Annotated[bool, typer.Option("--no-watch", help="Stop doing so.")] = False
    every: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Between a recording's frames: 1, or 5 with --regions."
        ),
    ] = None
    topic: Annotated[
        str | None, typer.Option(help="A bag's image topic, where it has several.")
    ] = None
    mask: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BOX",
            help="Leave out of every picture: left,top,right,bottom from 0 to 1. "
            "May be repeated; `none` removes the mask.",
        ),
    ] = None
    tile_size: TileSize = None
    regions: Annotated[
        bool | None,
        typer.Option(help="Cut images into regions, as scenes are by default; or keep all whole."),
    ] = None
    region_size: Annotated[
        int | None,
        typer.Option(
            min=SMALLEST_REGION, max=LARGEST_REGION, help="A region's usual area, in pixels."
        ),
    ] = None
    cloud_mask: Annotated[
        str | None, typer.Option(metavar="PATH", help="A raster that is not 0 where clouds are.")
    ] = None
    boundary: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Polygons to stay inside: Shapefile, GeoPackage, KML or GeoJSON.",
        ),
    ] = None
    columns: ColumnRoles = None
    decimal: Decimal = None
    encoding: EncodingOption = None
    nodata: Annotated[
        float | None, typer.Option(help="The value that marks missing pixels or cells.")
    ] = None
    offset: Annotated[
        float | None,
        typer.Option(help="Add this to a scene's values, in place of its product's offset."),
    ] = None
    layer: Annotated[
        str | None, typer.Option(help="The boundary's layer, where its file has several.")
    ] = None
    date: Annotated[
        str | None, typer.Option(help="When the scenes were taken: 2020-06-30, 2020-06 or 2020.")
    ] = None
    header: Annotated[
        bool | None,
        typer.Option(help="Whether a table's first row names its columns, if that is unclear."),
    ] = None

    def boxes(self) -> list[list[float]] | None:
        """The project's new mask, if one is given."""
        if not self.mask or self.mask == ["none"]:
            return [] if self.mask else None
        from terralabel.app.readers.images.masks import checked_mask

        if self.tile_size:
            raise Problem("--mask is for photographs and frames. For tiles, give --boundary.")
        try:
            return checked_mask([[float(edge) for edge in box.split(",")] for box in self.mask])
        except ValueError:
            raise Problem("--mask takes four numbers. The lowest fifth is 0,0.8,1,1.") from None

    def options(self) -> Options:
        self.boxes()  # so that a wrong mask is refused before a project is made
        roles: dict[str, Role] = {}
        for column in self.columns or ():
            name, _, word = column.rpartition("=")
            role = next((role for role in ROLES if role == word), None)
            if not name or role is None:
                raise Problem(f"--column takes NAME=ROLE, where ROLE is one of {', '.join(ROLES)}.")
            roles[name] = role
        if (mark := self.decimal) not in (None, ".", ","):
            raise Problem("--decimal takes “.” or “,”.")
        mask, polygons = (place_at(at) if at else None for at in (self.cloud_mask, self.boundary))
        decimal: Literal[".", ","] | None = "," if mark == "," else "." if mark else None
        return Options(
            self.tile_size,
            mask,
            polygons,
            roles,
            decimal,
            encoding=self.encoding,
            nodata=self.nodata,
            offset=self.offset,
            layer=self.layer,
            date=self.date,
            header=self.header,
            regions=self.regions,
            region_size=self.region_size,
            every=self.every,
            topic=self.topic,
        )


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees the fields of `Flags` in place of the command's first parameter."""
    fields = inspect.signature(Flags).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        command(Flags(**{name: given.pop(name) for name in fields if name in given}), **given)

    _, *own = inspect.signature(command).parameters.values()
    parameters = [*own, *fields.values()]
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
