"""Tell which stored sample, if any, an import has found again."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import insert, null, select, update
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.copies import mark_changed
from terralabel.app.pool.removed import move_back
from terralabel.app.pool.tables import LOOSE_FILES, Removal, RemovedSample, Sample, Scene, Source

# A row by its table and id.
Getter = Callable[[Any, int], Any]
_NAMESAKE = ("id", "name", "content_id", "source_id", "sheet", "scene_id")
# To find a sample again edits it only if one of these changes.
_LISTED = ("content_id", "source_id", "sheet")


def store_samples(
    db: Session,
    project: Project,
    rows: Sequence[dict[str, Any]],
    earlier_sources: Collection[int] = (),
) -> tuple[Counter[str], set[int]]:
    """Add or update samples of one source. Returns the counts, and the contents to `recount`.

    A sample is the same one if it has its place: its source or one of the `earlier_sources`, its
    sheet and its name. So is one of its name and content that has moved here. An identical file
    that is also still elsewhere is a sample of its own. What a person removed stays removed.
    """
    namesakes = _namesakes(db, project, [row["name"] for row in rows])
    counts, get = Counter[str](), cache(db.get_one)
    added, updated, still_removed, returning = [], [], [], []
    for row in rows:
        old = None
        if olds := namesakes.get(row["name"]):
            # To remove a source says nothing against the same files from another.
            olds = [o for o in olds if o.scope != "source" or o.source_id == row["source_id"]]
            old = _in_place(olds, row, earlier_sources) or _moved_here(get, olds, row)
        if old and (old.scope == "import" or any(getattr(old, k) != row.get(k) for k in _LISTED)):
            mark_changed(project)
        if old is None:
            added.append({"project_id": project.id, **row})
            counts["added"] += 1
        elif old.scope in (None, "import"):
            returning += [old.id] if old.scope else []
            updated.append({"id": old.id, **row})
            same = "known" if old.content_id == row["content_id"] else "changed"
            counts["added" if old.scope else same] += 1
        else:
            still_removed.append({"id": old.id, **row})
    if added:
        db.connection().execute(insert(Sample), added)
    if returning:
        move_back(db, RemovedSample.id.in_(returning))
    for table, changes in (Sample, updated), (RemovedSample, still_removed):
        if changes:
            db.execute(update(table), changes)
    touched = {old.content_id for olds in namesakes.values() for old in olds}
    return counts, touched | {row["content_id"] for row in still_removed}


def _namesakes(db: Session, project: Project, names: list[str]) -> dict[str, list[Any]]:
    """Those in the pool come first. A removed one has the `scope` of its removal."""
    found = defaultdict(list)
    for table, scope in (Sample, null()), (RemovedSample, Removal.scope):
        query = select(*table.__table__.c[_NAMESAKE], scope.label("scope"))
        query = query if table is Sample else query.join_from(RemovedSample, Removal)
        query = query.where(table.project_id == project.id, table.name.in_(names))
        for old in db.connection().execute(query):
            found[old.name].append(old)
    return found


def _in_place(olds: list[Any], row: dict[str, Any], earlier_sources: Collection[int]) -> Any:
    same_sheet = [old for old in olds if old.sheet == row.get("sheet")]
    own = (old for old in same_sheet if old.source_id == row["source_id"])
    earlier = (old for old in same_sheet if old.source_id in earlier_sources)
    return next(own, None) or next(earlier, None)


def _moved_here(get: Getter, olds: list[Any], row: dict[str, Any]) -> Any:
    """Pointing a sample at its new source is what mends a project whose files were moved."""
    alike = (old for old in olds if old.content_id == row["content_id"])
    return next((old for old in alike if _has_moved(get, old, row)), None)


def _has_moved(get: Getter, sample: Any, row: dict[str, Any]) -> bool:
    old, new = get(Source, sample.source_id), get(Source, row["source_id"])
    path, names = Path(old.location), {each.name.removesuffix(".zip") for each in (old, new)}
    tables = {Path(sheet or "").name for sheet in (sample.sheet, row.get("sheet"))}
    may_be_copy = old is not new and len(tables) == 1
    # An upload is a copy, which never goes away. Only two of different names are surely not one.
    if old.is_upload != new.is_upload or LOOSE_FILES in names:
        return may_be_copy
    # Nor can a store be asked whether a file is gone: it is too slow for a write transaction.
    if may_be_copy and len(names) == 1 and not path.is_absolute():
        return True
    if old.kind == "folder":
        scene = get(Scene, sample.scene_id) if sample.scene_id else None
        path /= scene.layout.parts[0].name if scene else sample.sheet or sample.name
    return path.is_absolute() and not os.path.exists(path)  # noqa: PTH110
