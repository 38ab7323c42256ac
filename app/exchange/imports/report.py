"""What an import understood, in sentences. The preview and the job's result both come from here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from terralabel.app.exchange.imports.field_tables import FieldTable
from terralabel.app.exchange.imports.folder_classes import SourceKey, folder_classes
from terralabel.app.exchange.imports.plans import ImportPlan
from terralabel.app.exchange.imports.tallies import Tally, some_of
from terralabel.app.readers.recordings.names import is_bag, is_recording, seconds_text
from terralabel.app.readers.scenes.layout import Layout
from terralabel.app.readers.sheets.sheet import is_sheet

MOST_NAMED = 20
UNREAD = "Files not opened yet: {:,}. The import lists any of them that it cannot use."


@dataclass
class ImportReport:
    """Sentences for people. The counts in them are complete, and the names are examples."""

    pool: list[str]
    classes: list[str]
    fields: list[str]
    notes: list[str]
    ignored_options: list[str]
    left_out: list[str]


class RecordingSummary(NamedTuple):
    """A preview does not know how many `frames` there will be."""

    name: str
    duration: float
    every: float
    frames: int | None = None
    passed_over: int = 0


@dataclass
class SourceContents:
    """What reading the sources showed, beyond their plans."""

    holds_rows: bool
    # Each file that was rejected or skipped, with the reason.
    left_out: Mapping[tuple[int, str], str] = field(default_factory=dict)
    scenes: dict[str, Layout] = field(default_factory=dict)
    recordings: list[RecordingSummary] = field(default_factory=list)
    field_tables: Sequence[FieldTable] = ()
    exif_fields: set[str] = field(default_factory=set)
    rows: int | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    row_classes: Counter[str] = field(default_factory=Counter)
    # How many files a preview did not open.
    unread: int = 0
    project_classes: Sequence[str] = ()

    @property
    def has_class_column(self) -> bool:
        return any(self.row_classes) or any(table.classes for table in self.field_tables)


def report_of(
    plans: Sequence[ImportPlan], found: SourceContents, *, by_folder: bool, by_column: bool
) -> ImportReport:
    """`by_folder` and `by_column` say where labels were asked to come from."""
    notes, left_out = Tally(), Tally()
    for plan in plans:
        notes.update(plan.notes)
    for name, layout in found.scenes.items():
        notes.add(layout.notes, name)
    for (_, name), reason in found.left_out.items():
        left_out.add([reason], name)
    in_folders = classes_in_folders(plans, found)
    ignored = list(_ignored_options(plans, found))
    if by_folder and not any(in_folders):
        ignored.append("`labels_from_folders`: no image is in a folder that names a class.")
    if by_column and not found.has_class_column:
        ignored.append("`labels_from_column`: no column holds classes. `columns` can name one.")
    return ImportReport(
        list(_pool(plans, found)) or ["Nothing that can be imported."],
        list(_classes(found, in_folders, by_folder, by_column)),
        list(_fields(found)),
        notes.lines() + [UNREAD.format(found.unread)] * bool(found.unread),
        list(dict.fromkeys(ignored)),
        left_out.lines(),
    )


def _pool(plans: Sequence[ImportPlan], found: SourceContents) -> Iterator[str]:
    def taken(plan: ImportPlan, names: Iterable[str]) -> list[str]:
        return [name for name in names if (plan.source_id, name) not in found.left_out]

    files, containers = Counter[str](), list[str]()
    for plan in plans:
        containers += taken(plan, plan.claims.containers)
        for kind, names in plan.claims.files.items():
            files[kind.name] += len(taken(plan, names))
    yield from (f"{_number(count, kind)}." for kind, count in files.items() if count)
    yield from _frames(found.recordings, any(plan.options.regions for plan in plans))
    for size in {plan.options.tile_size for plan in plans if taken(plan, plan.claims.scenes)}:
        cut = [plan for plan in plans if plan.options.tile_size == size]
        count = sum(len(taken(plan, plan.claims.scenes)) for plan in cut)
        is_terrain = size or any(layout.is_terrain for layout in found.scenes.values())
        into = f"tiles of {size} pixels" if size else "regions that follow their edges"
        yield f"{_number(count, 'scene' if is_terrain else 'image')}, cut into {into}."
    bands = Tally()
    for name, layout in found.scenes.items():
        if layout.is_photo and not layout.is_terrain:
            continue
        listed = f", {some_of(layout.band_names, most=MOST_NAMED)}" if layout.band_names else ""
        bands.add([f"{_number(layout.bands, 'band')}{listed}"], name)
    yield from bands.lines()
    if containers and found.holds_rows:
        rows = "Rows" if found.rows is None else _number(found.rows, "row")
        yield f"{rows} of the table{'s' * (len(containers) > 1)} {some_of(containers)}."
    elif containers:
        yield f"The samples in {some_of(containers)}."
    for role in dict.fromkeys(("feature", *found.roles.values())):
        if titles := [title for title, given in found.roles.items() if given == role]:
            what = "Learned from" if role == "feature" else f"Not a feature ({role})"
            yield f"{what}: {some_of(titles, most=MOST_NAMED)}."


def _frames(recordings: Sequence[RecordingSummary], are_cut: bool) -> Iterator[str]:
    for every in dict.fromkeys(each.every for each in recordings):
        alike = [each for each in recordings if each.every == every]
        frames, seconds = sum(e.frames or 0 for e in alike), sum(e.duration for e in alike)
        length = f"{seconds / 60:,.0f} min" if seconds >= 120 else f"{seconds:.0f} s"
        about = f" ({length})" if all(each.duration for each in alike) else ""
        cut = ", cut into regions that follow their edges" * are_cut
        yield (
            f"{_number(frames, 'frame') if frames else 'Frames'} of "
            f"{some_of([each.name for each in alike])}{about}, "
            f"one every {seconds_text(every)} s{cut}."
        )
    if passed_over := sum(each.passed_over for each in recordings):
        yield (
            f"Passed over: {_number(passed_over, 'frame')} with the same view as the one before, "
            "as when a vehicle stands."
        )


def classes_in_folders(plans: Sequence[ImportPlan], found: SourceContents) -> Counter[str]:
    sources = defaultdict[SourceKey, list[str]](list)
    for plan in plans:
        if names := [n for n in plan.pictures if (plan.source_id, n) not in found.left_out]:
            sources[plan.place.kind, plan.place.name, plan.is_upload] += names
    return Counter(chain(*folder_classes(sources, found.project_classes).values()))


def _classes(
    found: SourceContents, in_folders: Counter[str], by_folder: bool, by_column: bool
) -> Iterator[str]:
    label_columns = [title for title, role in found.roles.items() if role == "label"]
    # A lone folder is no sign of classes.
    if by_folder or len(in_folders.keys() - {""}) > 1:
        yield from _found_in("the folder names", in_folders, by_folder, "labels_from_folders")
    columns = [(some_of(label_columns), found.row_classes)] + [
        (f"{some_of(t.class_columns)} of “{t.name}”", Counter(name for _, name in t.classes))
        for t in found.field_tables[:MOST_NAMED]
    ]
    for column, counts in columns:
        yield from _found_in(f"the column {column}", counts, by_column, "labels_from_column")


def _found_in(where: str, counts: Counter[str], is_used: bool, option: str) -> Iterator[str]:
    if named := sorted(counts.keys() - {""}):
        listed = ", ".join(f"{name[:60]} ({counts[name]:,})" for name in named[:MOST_NAMED])
        listed = listed.encode(errors="replace").decode()
        more = f" and {len(named) - MOST_NAMED:,} more" if named[MOST_NAMED:] else ""
        none = f"; {counts['']:,} without a class" if counts[""] else ""
        use = "are used as labels" if is_used else f"become labels only if you ask (`{option}`)"
        yield f"In {where}: {listed}{more}{none}. They {use}."


def _fields(found: SourceContents) -> Iterator[str]:
    for table in found.field_tables[:MOST_NAMED]:
        yield (
            f"“{table.name}” describes {_number(len(table.fields), 'image')}, named in its column "
            f"“{table.name_column}”: {some_of(table.field_names, most=MOST_NAMED) or 'no fields'}."
        )
        if table.unmatched:
            yield f"In “{table.name}”, no single image is named {some_of(table.unmatched)}."
        if table.disputed:
            yield f"In “{table.name}”, cells that differ for {some_of(table.disputed)} stay empty."
    if others := found.field_tables[MOST_NAMED:]:
        yield f"More come from {some_of([table.name for table in others])}."
    if exif := sorted(found.exif_fields):
        yield f"From EXIF: {some_of(exif, most=MOST_NAMED)}."
    if exif or found.field_tables:
        yield "The model learns from the pixels, and not from fields."


def _ignored_options(plans: Sequence[ImportPlan], found: SourceContents) -> Iterator[str]:
    has_scenes = any(plan.claims.scenes or plan.earlier_scenes for plan in plans)
    has_table = found.holds_rows or bool(found.field_tables)
    has_text = any(plan.place.kind == "zip" or any(map(is_sheet, plan.stamps)) for plan in plans)
    recordings = [name for plan in plans for name in plan.pictures if is_recording(name)]
    no_scene = "no scene is cut into tiles or regions"
    needs = {
        **dict.fromkeys(("tile_size", "cloud_mask", "boundary", "offset"), (has_scenes, no_scene)),
        **dict.fromkeys(("regions", "region_size"), (not found.holds_rows, "there is no image")),
        "nodata": (has_scenes or found.holds_rows, "there is neither a scene nor a table of rows"),
        "every": (bool(recordings), "there is no video or bag"),
        "topic": (any(map(is_bag, recordings)), "there is no bag"),
        "date": (has_scenes, no_scene),
        "columns": (has_table, "no table is read"),
        "header": (has_table, "no table is read"),
        "layer": (any(plan.options.boundary for plan in plans), "there is no boundary"),
        "decimal": (found.holds_rows, "there is no table of rows"),
        "encoding": (has_text, "there is neither a table nor a zip"),
        "replace": (
            found.holds_rows or any(p.earlier_sources for p in plans),
            "no earlier upload differs",
        ),
    }
    for plan in plans:
        for option in plan.options.given():
            if not (need := needs.get(option, (True, "")))[0]:
                yield f"`{option}`: {need[1]}."
        if found.field_tables and "feature" in plan.options.columns.values():
            yield "`columns`: this project learns from pixels, so a feature column stays a field."


def _number(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
