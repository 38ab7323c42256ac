"""A project's classes: each has a name, a colour, perhaps a key, and an id that never changes."""

import colorsys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from terralabel.app import limits
from terralabel.app.errors import Conflict, NotFound, Problem
from terralabel.app.projects.tables import LabelClass, Project

# Letters are left free, because typing one searches the classes.
DEFAULT_KEYS = "1234567890"
PALETTE = (
    *("#e69f00", "#2e9e5b", "#3d8bfd", "#d6453d", "#9467e0"),
    *("#17b3c1", "#e377c2", "#9c6b3f", "#a3b81e", "#7d8896"),
)

_OF_PROJECT = select(LabelClass).filter_by(project_id=bindparam("project")).order_by(LabelClass.id)


@dataclass(frozen=True)
class Classes:
    """`live` is in display order. `by_id` also maps a merged class to the one that took it in."""

    live: list[LabelClass]
    by_id: dict[int, LabelClass]

    @cached_property
    def _by_name(self) -> dict[str, LabelClass]:
        return {_normal(each.name): each for each in self.live}

    def exactly(self, name: str) -> LabelClass | None:
        return self._by_name.get(_normal(name))

    def find(self, name: str) -> LabelClass | None:
        """The class of this name, or else the only one that differs from it in letter case."""
        if exact := self.exactly(name):
            return exact
        folded = _normal(name).casefold()
        alike = [each for known, each in self._by_name.items() if known.casefold() == folded]
        return alike[0] if len(alike) == 1 else None

    def named(self, name: str) -> LabelClass:
        if found := self.find(name):
            return found
        known = ", ".join(each.name for each in self.live[:20]) or "none yet"
        raise Problem(f"There is no class named “{name}”. The classes are: {known}.")

    def with_id(self, class_id: int) -> LabelClass:
        if class_id not in self.by_id:
            raise NotFound(f"This project has no class {class_id}.")
        return self.by_id[class_id]

    def name_of(self, class_id: int | None) -> str | None:
        return None if class_id is None else self.by_id[class_id].name


def load_classes(db: Session, project: Project) -> Classes:
    stored = {each.id: each for each in db.scalars(_OF_PROJECT, {"project": project.id})}
    return Classes(
        live=[each for each in stored.values() if each.merged_into is None],
        by_id={each.id: stored[each.merged_into or each.id] for each in stored.values()},
    )


def ensure_classes(db: Session, project: Project, names: Iterable[str]) -> Classes:
    """Add those of `names` that the project lacks."""
    classes = load_classes(db, project)
    wanted = {_normal(name): _checked(name) for name in names}.values()
    new = [name for name in wanted if not classes.exactly(name)]
    if len(classes.live) + len(new) > limits.CLASSES:
        raise Problem(f"A project can have at most {limits.CLASSES:,} classes.")
    taken = {each.key for each in classes.live}
    keys = (key for key in DEFAULT_KEYS if key not in taken)
    for position, name in enumerate(new, len(classes.by_id)):
        db.add(
            LabelClass(
                project_id=project.id, name=name, color=_color(position), key=next(keys, None)
            )
        )
    db.flush()
    return load_classes(db, project)


def edit_class(
    classes: Classes, class_id: int, *, name: str | None, color: str | None, key: str | None
) -> LabelClass:
    """Change what is not None. An empty key removes it; a key in use is swapped with its owner."""
    edited = classes.with_id(class_id)
    if name is not None:
        if classes.exactly(name) not in (None, edited):
            raise Conflict(f"There is already a class named “{name}”. Merge the two instead.")
        edited.name = _checked(name)
    if color is not None:
        edited.color = color.lower()
    if key is not None:
        for owner in classes.live:
            if owner.key == key.lower():
                owner.key = edited.key
        edited.key = key.lower() or None
    return edited


def _normal(name: str) -> str:
    # A Mac spells accented folder names with combining marks; a keyboard does not.
    return unicodedata.normalize("NFC", name.strip())


def _checked(name: str) -> str:
    if not 0 < len(name.strip()) <= limits.NAME_LENGTH:
        raise Problem(f"A class name needs 1 to {limits.NAME_LENGTH} characters.")
    return name.strip()


def _color(position: int) -> str:
    if position < len(PALETTE):
        return PALETTE[position]
    # Golden-ratio steps keep neighbouring classes far apart in hue.
    channels = colorsys.hls_to_rgb(position * 0.618034 % 1, 0.4 + 0.1 * (position % 3), 0.6)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
