"""Apply a project's grouping rule to its samples."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.copies import kept_until_pool_changes
from terralabel.app.pool.fields import field_column
from terralabel.app.pool.groups.tables import Grouping, ListedName
from terralabel.app.pool.name_lookup import SEVERAL, Pool
from terralabel.app.pool.source_names import source_names
from terralabel.app.pool.tables import Content, Sample
from terralabel.app.readers.recordings.names import drive_of, split_frame_name
from terralabel.models.arrays import Integers

UNGROUPED = -1


@dataclass(frozen=True, eq=False)
class Groups:
    """For every sample, oldest first: its content's ordinal, and its place in `names`."""

    rule: Grouping
    names: list[str]
    ordinals: Integers
    ids: Integers

    def by_ordinal(self, size: int) -> Integers:
        """Identical samples are one content, which takes the group of the first that has one."""
        known = (self.ids != UNGROUPED) & (self.ordinals < size)
        ordinals, first = np.unique(self.ordinals[known], return_index=True)
        ids = np.full(size, UNGROUPED, np.int64)
        ids[ordinals] = self.ids[known][first]
        alone = ids == UNGROUPED
        ids[alone] = len(self.names) + np.arange(alone.sum())
        return ids

    def sample_counts(self) -> list[int]:
        counts = np.bincount(self.ids[self.ids != UNGROUPED], minlength=len(self.names))
        return [int(count) for count in counts]


def group_ids(db: Session, project: Project, size: int) -> Integers | None:
    """The group of each of the first `size` contents, or None if no sample has one.

    An ungrouped content has an id of its own, past those of the named groups.
    """
    groups = load_groups(db, project)
    return groups.by_ordinal(size) if groups and groups.names else None


def load_groups(db: Session, project: Project, after: int = 0) -> Groups | None:
    """None if the project has no rule. Reads every sample's name, so call it once a job.

    With `after`, it takes only the samples whose id is above that. See `are_independent`.
    """
    rule = db.get(Grouping, project.id)
    if rule is None:
        return None
    query = select(Content.ordinal, Sample.name, Sample.source_id, Content.id).join(Sample)
    query = query.where(Sample.project_id == project.id, Sample.id > after).order_by(Sample.id)
    samples = db.connection().execute(query).all()
    if rule.by == "folder":
        found = [folder_at(name, rule.level or 1) for _, name, _, _ in samples]
    elif rule.by == "source":
        sources = source_names(db, project)
        found = [sources[source_id] for _, _, source_id, _ in samples]
    elif rule.by == "recording":
        found = _drives(source_names(db, project), [(row[2], row[1]) for row in samples])
    elif rule.by == "field":
        found = _field(db, project, rule, after)
    else:
        by_content = look_up(db, project, _listed(db, project)) if samples else {}
        found = [by_content.get(content_id, "") for _, _, _, content_id in samples]
    names = sorted(set(found) - {""})
    places = {name: place for place, name in enumerate(names)}
    return Groups(
        rule,
        names,
        np.fromiter((row[0] for row in samples), np.int64),
        np.fromiter((places.get(name, UNGROUPED) for name in found), np.int64),
    )


def are_independent(
    db: Session, project: Project, earlier: Iterable[str], later: Iterable[str]
) -> bool:
    """Whether two parts of the pool, which have these groups each alone, keep them together."""
    rule = db.get(Grouping, project.id)
    if rule is None or rule.by not in ("recording", "sheet"):
        return True
    if rule.by == "sheet":  # A listed name may now fit several samples.
        return False
    # Drives of one name get their source's name in front.
    old, new = {*earlier}, {*later}
    return not (old & _endings(new) or new & _endings(old))


def _endings(names: Iterable[str]) -> set[str]:
    return {name.split("/", cuts)[-1] for name in names for cuts in range(name.count("/") + 1)}


@kept_until_pool_changes
def rule_digest(db: Session, project: Project) -> str | None:
    """Tells whether a figure was measured with the rule that holds now. None without a rule."""
    if (rule := db.get(Grouping, project.id)) is None:
        return None
    listed = (
        _field(db, project, rule) if rule.by == "field" else sorted(_listed(db, project).items())
    )
    return hashlib.sha256(repr((rule.by, rule.level, listed)).encode()).hexdigest()


def folder_at(name: str, level: int) -> str:
    """The folder's own name, so that `rock/drive1` and `sand/drive1` are one drive."""
    folders = name.split("/")[:-1]
    return folders[level - (level > 0)] if abs(level) <= len(folders) else ""


def look_up(db: Session, project: Project, listed: Mapping[str, str]) -> dict[int, str]:
    """Group by content id. Names are matched as in a label file, and an exact one prevails."""
    pool = Pool(db, project)
    exact = {name for name, _ in pool.by_id.values()}
    return {
        content_id: listed[name]
        for name in sorted(listed, key=lambda name: (name in exact, name))
        if (content_id := pool.content_of(name)) and content_id != SEVERAL
    }


def _drives(sources: Mapping[int, str], samples: Sequence[tuple[int, str]]) -> list[str]:
    """For samples' source ids and names. Where two sources have one name, each adds its own."""
    split = ((sources[source_id], split_frame_name(name)) for source_id, name in samples)
    drives = [(source, drive_of(frame[0]) if frame else "") for source, frame in split]
    namesakes = Counter(name for _, name in set(drives))
    return [f"{source}/{name}" if name and namesakes[name] > 1 else name for source, name in drives]


def _field(db: Session, project: Project, rule: Grouping, after: int = 0) -> list[str]:
    values = field_column(db, project, str(rule.file), after)
    return ["" if each is None else str(each) for each in values]


def _listed(db: Session, project: Project) -> dict[str, str]:
    rows = select(ListedName.name, ListedName.group_name)
    return dict(db.execute(rows.where(ListedName.project_id == project.id)).all())
