"""What an import would do, from a quick look at its files. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy.orm import Session

from terralabel.app.core import limits
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Ambiguous, Problem
from terralabel.app.exchange.imports.corrections import KEPT_BESIDE, find_earlier_uploads
from terralabel.app.exchange.imports.cuts import LARGEST_CHIP, check_cutting, first_rasters
from terralabel.app.exchange.imports.folder_classes import class_names
from terralabel.app.exchange.imports.glances import glance
from terralabel.app.exchange.imports.metadata import read_field_tables
from terralabel.app.exchange.imports.plans import ImportPlan, sort_files
from terralabel.app.exchange.imports.report import (
    ImportReport,
    SourceContents,
    classes_in_folders,
    report_of,
)
from terralabel.app.pool.forms import reading_of
from terralabel.app.readers.items import Reading
from terralabel.app.readers.options import Options, Role
from terralabel.app.readers.rows.numbers import is_numeric
from terralabel.app.readers.rows.roles import roles_of
from terralabel.app.readers.rows.table import open_sheet, settled_roles
from terralabel.app.readers.sheets.sheet import is_sheet
from terralabel.app.readers.storage.places import Place, Unreadable

DEFAULT_TILE = 64


@dataclass(frozen=True)
class ColumnPreview:
    name: str
    role: Role
    numeric: bool
    examples: list[str]


@dataclass(frozen=True)
class TablePreview:
    name: str
    rows: int
    columns: list[ColumnPreview]


@dataclass(frozen=True)
class ScenePreview:
    """The first of `count` rasters that is larger than a tile."""

    name: str
    count: int
    width: int
    height: int
    bands: int
    tile_size: int
    # It is not just a large photograph.
    is_terrain: bool


@dataclass(frozen=True)
class Question:
    """Why the import would stop, and the field that settles it."""

    reason: str
    option: str


@dataclass
class ImportPreview:
    """With a `question` there is no `report`. `offers` are the switches that would have effect."""

    table: TablePreview | None = None
    scene: ScenePreview | None = None
    # Whether it would cut regions, and the ways to take the pictures that the project allows.
    regions: bool = False
    cuts: list[str] = field(default_factory=list)
    report: ImportReport | None = None
    question: Question | None = None
    offers: list[str] = field(default_factory=list)
    # The columns of the table beside the images, of which one may hold their classes.
    field_names: list[str] = field(default_factory=list)


def preview(
    workspace: Workspace,
    db: Session,
    project: Project,
    places: Sequence[Place],
    options: Options,
    *,
    by_folder: bool,
    by_column: bool,
) -> ImportPreview:
    shown, reading = ImportPreview(), reading_of(db, project)
    check_cutting(options, reading)
    try:
        plans = _plans(workspace, places, options)
        found = SourceContents(sort_files(plans, reading), project_classes=class_names(db, project))
        if found.holds_rows:
            shown.table = next((_table(p, reading) for p in plans if p.claims.containers), None)
        else:
            shown.scene = _first_scene(plans, reading)
            shown.regions = any(plan.options.regions for plan in plans)
            shown.cuts = _cuts(plans, reading, shown.scene)
        found.field_tables = read_field_tables(db, project, plans, needs_classes=by_column)
        shown.field_names = [name for table in found.field_tables[:1] for name in table.field_names]
        find_earlier_uploads(db, project, plans)
        glance(plans, reading, found, wants_labels=by_column)
    except Ambiguous as problem:
        shown.question = Question(problem.reason, problem.option)
        return shown
    shown.report = report_of(plans, found, by_folder=by_folder, by_column=by_column)
    offers = {
        "labels_from_folders": any(classes_in_folders(plans, found)),
        "labels_from_column": found.holds_rows or bool(found.field_tables),
        "every": bool(found.recordings),
        "replace": any(p.options.replace or KEPT_BESIDE in p.notes.counts for p in plans),
    }
    shown.offers = [name for name, has_effect in offers.items() if has_effect]
    return shown


def cut_unasked(workspace: Workspace, places: Sequence[Place], options: Options) -> Options:
    """For a new project that is made of these places alone. One whole raster would be no pool."""
    plans = _plans(workspace, places, options)
    if sort_files(plans, Reading()):
        return options
    scene = _first_scene(plans, Reading())
    is_alone = sum(len(plan.pictures) for plan in plans) == 1
    is_lone_file = [place.kind for place in places] == ["file"]
    if plans[0].options.regions or (scene and (is_lone_file or (is_alone and scene.is_terrain))):
        return replace(options, regions=True)
    return replace(options, tile_size=scene.tile_size) if scene and scene.is_terrain else options


def _cuts(plans: Sequence[ImportPlan], reading: Reading, scene: ScenePreview | None) -> list[str]:
    if not any(plan.pictures for plan in plans):
        return []
    if reading.region_size:
        return ["regions"]
    return ["regions"] * (not reading.radiometry.bands) + ["tiles"] * bool(scene) + ["whole"]


def _first_scene(plans: Sequence[ImportPlan], reading: Reading) -> ScenePreview | None:
    return next(filter(None, (_scene(plan, reading) for plan in plans)), None)


def _plans(workspace: Workspace, places: Sequence[Place], options: Options) -> list[ImportPlan]:
    """Their source ids are negative, so that none is a stored source's."""
    plans = []
    for number, place in enumerate(places, 1):
        plan = ImportPlan(-number, replace(place, encoding=options.encoding), options, {})
        plan.is_upload = place.path.is_relative_to(workspace.uploads)
        plan.list_files(workspace.root)
        plan.set_masks_aside()
        plans.append(plan)
    return plans


def _table(plan: ImportPlan, reading: Reading) -> TablePreview:
    name = min(plan.claims.containers)
    try:
        sheet, cells = open_sheet(name, plan.place.read(name), plan.options)
        roles = (
            settled_roles(cells, {}, reading.columns) if reading.columns else roles_of(cells, {})
        )
    except Unreadable as reason:
        raise Problem(f"“{name}” cannot be read: {reason}.") from None
    columns = [
        ColumnPreview(title, role, is_numeric(cells[title]), list(dict.fromkeys(cells[title]))[:4])
        for title, role in roles.items()
    ]
    return TablePreview(name, len(sheet.rows), columns)


def _scene(plan: ImportPlan, reading: Reading) -> ScenePreview | None:
    is_alone = sum(not is_sheet(name) for name in plan.stamps) == 1
    largest = reading.tile_size or (DEFAULT_TILE if is_alone else LARGEST_CHIP)
    for name, count, layout in first_rasters(plan):
        side = max(layout.width, layout.height, limits.SMALLEST_TILE)
        if side > largest or len(layout.parts) > 1:
            # Many small sets of band files are ready-cut tiles.
            fitting = side if count > 1 and side <= LARGEST_CHIP else DEFAULT_TILE
            shape = layout.width, layout.height, layout.bands
            return ScenePreview(
                name, count, *shape, reading.tile_size or fitting, layout.is_terrain
            )
    return None
