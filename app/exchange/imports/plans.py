"""What an import will do with each file, decided before anything is stored."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from terralabel.app.exchange.imports.cuts import settle_cutting
from terralabel.app.exchange.imports.tallies import Tally
from terralabel.app.readers.claims import FileClaims, claim
from terralabel.app.readers.items import Reading
from terralabel.app.readers.options import Options
from terralabel.app.readers.recordings.names import is_recording
from terralabel.app.readers.rows.roles import roles_of
from terralabel.app.readers.rows.table import open_sheet
from terralabel.app.readers.rows.titles import words
from terralabel.app.readers.sheets.first_row import IMAGE_NAME
from terralabel.app.readers.sheets.sheet import is_sheet
from terralabel.app.readers.storage.places import Place, Unreadable


@dataclass
class ImportPlan:
    """One source. `stamps` has all its files, `claims` those to read, `reasons` those rejected."""

    source_id: int
    place: Place
    options: Options
    stamps: dict[str, str]
    claims: FileClaims = field(default_factory=FileClaims)
    reasons: dict[str, str] = field(default_factory=dict)
    # For a watch: the only files to read, and those that are still being written.
    fresh: set[str] | None = None
    arriving: set[str] = field(default_factory=set)
    # What a watch will remember as seen once this import is done.
    marks: bytes = b""
    # Scenes that need no reading this time.
    earlier_scenes: set[str] = field(default_factory=set)
    is_upload: bool = False
    # Earlier uploads whose files this one corrects.
    earlier_sources: list[int] = field(default_factory=list)
    # All its images, scenes and recordings, due or not, and the tables beside them.
    pictures: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    # Files that are passed over on purpose, each with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    notes: Tally = field(default_factory=Tally)

    def list_files(self, workspace_root: Path | None = None) -> None:
        try:
            self.stamps = self.place.entries(workspace_root, self.skipped)
        except Unreadable as reason:
            self.reasons[self.place.name] = str(reason)

    def set_masks_aside(self) -> None:
        for mask in filter(None, (self.options.cloud_mask, self.options.boundary)):
            name = mask.address.removeprefix(f"{self.place.address}/")
            if self.stamps.pop(name, None) is not None:
                self.skipped[name] = "it is the cloud mask or the boundary"

    def has(self, name: str) -> bool:
        return name in self.stamps or name in self.earlier_scenes

    def due(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.fresh is None or name in self.fresh]


def sort_files(plans: Sequence[ImportPlan], reading: Reading) -> bool:
    """Give each plan the claims that are due. Returns whether the import is one of rows."""
    if not (rows := _holds_rows(plans, reading)):
        settle_cutting(plans, reading)
    for plan in plans:
        found, due = claim(plan.stamps, plan.place.name, plan.options, rows), plan.claims
        due.files = {kind: plan.due(names) for kind, names in found.files.items()}
        due.containers = {name: found.containers[name] for name in plan.due(found.containers)}
        due.recordings = plan.due(found.recordings)
        due.misfits = {name: found.misfits[name] for name in plan.due(found.misfits)}
        if not rows:
            plan.tables, due.misfits = [n for n in found.misfits if n not in plan.arriving], {}
            plan.pictures = [*chain(*found.files.values()), *found.scenes, *found.recordings]
        plan.skipped |= found.skipped
        for name, (kind, parts) in found.scenes.items():
            files = [part.name for part in parts]
            if not (plan.due(files) and plan.arriving.isdisjoint(files)):
                plan.earlier_scenes.add(name)
            elif parts[0].is_photo and (fault := _name_fault(name)):
                plan.reasons[name] = fault
            else:
                due.scenes[name] = kind, parts
        for names in (*due.files.values(), due.recordings):
            plan.reasons |= {name: fault for name in names if (fault := _name_fault(name))}
            names[:] = (name for name in names if name not in plan.reasons)
    return rows


def _name_fault(name: str) -> str | None:
    if name != name.encode(errors="replace").decode():
        return "its name is not valid UTF-8"
    if name.lower().endswith(".zip"):
        return "it is a zip inside another source: import it on its own"
    return None


def _holds_rows(plans: Sequence[ImportPlan], reading: Reading) -> bool:
    """A table beside images describes them, unless the user asks to learn from its columns."""
    if reading.columns or reading.radiometry.bands:
        return bool(reading.columns)
    with_sheets = [plan for plan in plans if any(map(is_sheet, plan.stamps))]
    if not with_sheets:
        return False
    names = [name for plan in plans for name in plan.stamps]
    images = sum(1 for name in names if IMAGE_NAME.search(name) or is_recording(name))
    return not images or any(
        "feature" in plan.options.columns.values() or _is_illustrated(plan, images)
        for plan in with_sheets
    )


def _is_illustrated(plan: ImportPlan, images: int) -> bool:
    """Whether the few images only illustrate a table of measurements: most rows have none."""
    with suppress(Unreadable):
        first = min(filter(is_sheet, plan.stamps))
        sheet, cells = open_sheet(first, plan.place.read(first), plan.options)
        column = next((cells[title] for title in cells if words(title) == "image"), None)
        pictured = 1 if images == 1 else sum(map(bool, column or ()))
        if column and 2 * pictured <= len(sheet.rows):
            return "feature" in roles_of(cells, {}).values()
    return False
