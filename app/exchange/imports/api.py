from dataclasses import replace
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Depends
from pydantic import Field, TypeAdapter, ValidationError
from sqlalchemy import select

from terralabel.app.core import limits
from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.projects.access import Access, Admin
from terralabel.app.core.validation import in_plain_words
from terralabel.app.core.web.shapes import Body, Id, Listing, Paged, Shape
from terralabel.app.core.web.uploads import Upload, Uploaded, upload_schema
from terralabel.app.errors import Forbidden, NotFound, Problem
from terralabel.app.exchange.imports.actions import set_watch, start_import
from terralabel.app.exchange.imports.previews import Question, ScenePreview, TablePreview, preview
from terralabel.app.exchange.imports.report import ImportReport
from terralabel.app.exchange.imports.sources import SourceOut, in_place
from terralabel.app.exchange.imports.tables import SkippedFile
from terralabel.app.exchange.imports.uploads import store_uploads, store_with_sidecars
from terralabel.app.pool.api import RejectionOut
from terralabel.app.pool.tables import Source
from terralabel.app.readers.gis.files import is_sidecar
from terralabel.app.readers.options import LARGEST_REGION, SMALLEST_REGION, Options, Role
from terralabel.app.readers.recordings.names import LEAST_EVERY, MOST_EVERY
from terralabel.app.readers.storage.places import Place, place_at

router = APIRouter(prefix="/projects/{slug}", tags=["pool"])

FOLDER_FIELD = {"type": "string", "description": "The name of the folder that the files are from"}
ServerPath = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]


class Stored(Body):
    """A file that `POST /uploads` has kept."""

    kind: Literal["zip", "file"]
    digest: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    name: ServerPath


class ImportChoices(Body):
    tile_size: Annotated[int, Field(ge=limits.SMALLEST_TILE, le=limits.LARGEST_TILE)] | None = None
    regions: bool | None = None
    region_size: Annotated[int, Field(ge=SMALLEST_REGION, le=LARGEST_REGION)] | None = None
    columns: dict[str, Role] = Field(default_factory=dict)
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, Field(max_length=40)] | None = None
    nodata: float | None = None
    offset: float | None = None
    layer: Annotated[str, Field(max_length=4096)] | None = None
    date: Annotated[str, Field(max_length=40)] | None = None
    header: bool | None = None
    replace: bool | None = None
    every: Annotated[float, Field(ge=LEAST_EVERY, le=MOST_EVERY)] | None = None
    topic: Annotated[str, Field(max_length=4096)] | None = None
    labels_from_folders: bool = False
    labels_from_column: bool = False
    join: bool = False

    def options(self, mask: Place | None, boundary: Place | None) -> Options:
        names = ImportChoices.model_fields.keys() & Options.__dataclass_fields__.keys()
        return Options(cloud_mask=mask, boundary=boundary, **self.model_dump(include=names))


class SourceImport(ImportChoices):
    path: ServerPath | None = None
    uploads: list[Stored] = Field(default_factory=list)
    cloud_mask: Stored | ServerPath | None = None
    boundary: Stored | ServerPath | None = None
    watch: bool | None = None


class SourceChange(Body):
    watch: bool


class SourcePreview(Shape):
    """With a `question` there is no `report`. `offers` are the switches that would have effect."""

    uploads: list[Stored] = Field(default_factory=list)
    table: TablePreview | None = None
    scene: ScenePreview | None = None
    regions: bool = False
    cuts: list[str] = Field(default_factory=list)
    report: ImportReport | None = None
    question: Question | None = None
    offers: list[str] = Field(default_factory=list)
    field_names: list[str] = Field(default_factory=list)


def _may_name_paths(access: Admin) -> None:
    if not access.user.is_admin:
        raise Forbidden("Only an admin of the whole workspace may name a path on the server.")


@router.post(
    "/imports",
    status_code=202,
    openapi_extra=upload_schema(
        folder=FOLDER_FIELD,
        tile_size={"type": "integer", "description": "Cut rasters into tiles of this many pixels"},
        regions={"type": "boolean", "description": "Cut into regions, or keep even scenes whole"},
        region_size={"type": "integer", "description": "A region's usual area, in pixels"},
        cloud_mask={"type": "string", "description": "The name of the file that marks clouds"},
        boundary={"type": "string", "description": "The name of the polygons to stay inside"},
        columns={"type": "string", "description": 'Roles as JSON, such as {"site": "ignore"}'},
        decimal={"type": "string", "description": "A table's decimal mark, where it is ambiguous"},
        encoding={"type": "string", "description": "Of text and of names in a zip, if not UTF-8"},
        nodata={"type": "number", "description": "The value that marks missing pixels or cells"},
        offset={"type": "number", "description": "Added to a scene's values, in place of its own"},
        layer={"type": "string", "description": "The boundary's layer, where its file has several"},
        date={"type": "string", "description": "When the scenes were taken: a day, month or year"},
        header={"type": "boolean", "description": "Whether a table's first row names its columns"},
        replace={"type": "boolean", "description": "Correct earlier uploads of the same names"},
        every={"type": "number", "description": "Seconds between the frames of a recording"},
        topic={"type": "string", "description": "A bag's image topic, where it has several"},
        labels_from_folders={"type": "boolean", "description": "Label each file by its folder"},
        labels_from_column={"type": "boolean", "description": "Label each row by its label column"},
        join={"type": "boolean", "description": "Join an import that has not started yet"},
    ),
)
def import_uploads(access: Admin, upload: Uploaded) -> JobOut:
    """Import images, recordings, zips, rasters and tables. It is done once they can be ranked."""
    choices, files = _choices(upload.fields), dict(upload.files)
    names = [upload.fields.get("cloud_mask"), upload.fields.get("boundary")]
    if absent := [name for name in names if name and name not in files]:
        raise Problem(f"“{absent[0]}” is not among the files that were sent.")
    mask, boundary = (store_with_sidecars(access.workspace, n, files) if n else None for n in names)
    pool = [
        (name, file)
        for name, file in upload.files
        if not any(main and (name == main or is_sidecar(name, main)) for main in names)
    ]
    places = store_uploads(access.workspace, pool, _folder(upload))
    return _start(access, list(places), choices, mask, boundary)


@router.post(
    "/uploads",
    status_code=201,
    openapi_extra=upload_schema(
        alone={
            "type": "boolean",
            "description": "Keep each file apart, as a mask or boundary must be",
        },
        folder=FOLDER_FIELD,
        part={"type": "boolean", "description": "More files follow, so do not say what they hold"},
    ),
)
def keep_uploads(access: Admin, upload: Uploaded) -> SourcePreview:
    """Keep files without importing them, and say what they hold. `POST /sources` imports them."""
    if upload.flag("alone"):
        files = dict(upload.files)
        mains = [name for name in files if not any(is_sidecar(name, main) for main in files)]
        kept = [store_with_sidecars(access.workspace, name, files) for name in mains]
    else:
        kept = list(store_uploads(access.workspace, upload.files, _folder(upload)))
    is_previewed = not (upload.flag("alone") or upload.flag("part"))
    shown = _preview(access, kept, _choices(upload.fields)) if is_previewed else SourcePreview()
    shown.uploads = [_stored(place) for place in kept]
    return shown


@router.post("/sources/preview")
def preview_import(access: Admin, body: SourceImport) -> SourcePreview:
    """What `POST /sources` would make of the same request. Nothing is stored."""
    places, mask, boundary = _places(access, body)
    if body.watch:
        places = [replace(place, follows_links=False) for place in places]
    return _preview(access, places, body, mask, boundary)


@router.post("/sources", status_code=202)
def import_path(access: Admin, body: SourceImport) -> JobOut:
    """Import a path on the server or an s3:// address in place, or kept uploads.

    Doing it again adds what is new. With `watch`, the worker does that as files arrive.
    """
    places, mask, boundary = _places(access, body)
    return _start(access, places, body, mask, boundary, body.watch)


@router.get("/skipped-files")
def list_skipped_files(access: Admin, window: Paged) -> Listing[RejectionOut]:
    """Files and folders that imports passed over on purpose, each with its reason."""
    query = select(SkippedFile).join(Source).where(Source.project_id == access.project.id)
    with access.read() as db:
        found = db.scalars(window.by_id(query, SkippedFile.id))
        return window.listing([RejectionOut.model_validate(f) for f in found], lambda f: f.id)


@router.get("/sources", dependencies=[Depends(_may_name_paths)])
def list_sources(access: Admin, window: Paged) -> Listing[SourceOut]:
    """The sources that are read in place."""
    query = window.by_id(in_place(access.project.id), Source.id)
    with access.read() as db:
        found = [SourceOut.model_validate(row) for row in db.execute(query)]
    return window.listing(found, lambda source: source.id)


@router.patch("/sources/{source_id}", dependencies=[Depends(_may_name_paths)])
def change_source(access: Admin, source_id: Id, body: SourceChange) -> SourceOut:
    """Start or stop watching a source for new files."""
    query = in_place(access.project.id).where(Source.id == source_id)
    with access.write() as db:
        if db.scalar(query) is None:
            raise NotFound(f"This project has no source {source_id} that is read in place.")
        set_watch(db, db.get_one(Source, source_id), body.watch)
        return SourceOut.model_validate(db.execute(query).one())


def _choices(fields: dict[str, str]) -> ImportChoices:
    given = {name: fields[name] for name in ImportChoices.model_fields if fields.get(name)}
    try:
        return ImportChoices.model_validate({**given, "columns": _roles(given.get("columns"))})
    except ValidationError as error:
        raise Problem(f"Nothing was imported. {in_plain_words(error.errors())}") from None


def _roles(text: str | None) -> dict[str, Role]:
    try:
        return TypeAdapter(dict[str, Role]).validate_json(text or "{}")
    except ValidationError:
        raise Problem(
            "Nothing was imported. “columns” must be a JSON object that gives each column a role, "
            f'as in {{"site": "ignore"}}. The roles are: {", ".join(get_args(Role))}.'
        ) from None


def _folder(upload: Upload) -> str:
    return upload.fields.get("folder", "").replace("\0", "").strip()[: limits.NAME_LENGTH]


def _places(access: Access, body: SourceImport) -> tuple[list[Place], Place | None, Place | None]:
    """The sources, the cloud mask and the boundary."""
    places = [_place(access, each) for each in (body.path, *body.uploads) if each]
    if not places:
        raise Problem("Give a `path` on the server, or `uploads`.")
    mask, boundary = (_place(access, at) if at else None for at in (body.cloud_mask, body.boundary))
    return places, mask, boundary


def _place(access: Access, where: Stored | str) -> Place:
    if isinstance(where, Stored):
        if not (path := access.workspace.uploads / where.digest).exists():
            raise NotFound(f"There is no upload of “{where.name}”.")
        return Place(where.kind, path, where.name)
    _may_name_paths(access)
    return place_at(where)


def _stored(place: Place) -> Stored:
    kind: Literal["zip", "file"] = "zip" if place.kind == "zip" else "file"
    return Stored(kind=kind, digest=place.path.name, name=place.name.replace("\0", ""))


def _preview(
    access: Access,
    places: list[Place],
    choices: ImportChoices,
    mask: Place | None = None,
    boundary: Place | None = None,
) -> SourcePreview:
    with access.read() as db:
        shown = preview(
            access.workspace,
            db,
            access.project,
            places,
            choices.options(mask, boundary),
            by_folder=choices.labels_from_folders,
            by_column=choices.labels_from_column,
        )
    return SourcePreview.model_validate(shown)


def _start(
    access: Access,
    places: list[Place],
    choices: ImportChoices,
    mask: Place | None,
    boundary: Place | None,
    watch: bool | None = None,
) -> JobOut:
    with access.write() as db:
        job = start_import(
            access.workspace,
            db,
            access.project,
            places,
            options=choices.options(mask, boundary),
            labels_by=access.user.id if choices.labels_from_folders else None,
            column_labels_by=access.user.id if choices.labels_from_column else None,
            join=choices.join,
            watch=watch,
        )
    return JobOut.model_validate(job)
