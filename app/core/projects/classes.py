"""A project's classes: each has a name, a colour, perhaps a key, and an id that never changes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from terralabel.app.core import limits
from terralabel.app.core.projects.class_colors import new_colors
from terralabel.app.core.projects.class_names import checked, folded, normal
from terralabel.app.core.projects.tables import FormerName, LabelClass, Project
from terralabel.app.errors import Conflict, NotFound, Problem

# Letters are left free, because typing one searches the classes.
DEFAULT_KEYS = "1234567890"

_OF_PROJECT = select(LabelClass).filter_by(project_id=bindparam("project")).order_by(LabelClass.id)


@dataclass(frozen=True)
class Classes:
    """`live` is in display order.

    `by_id` also maps a merged class to the one that took it in, and a deleted class to itself.
    """

    live: list[LabelClass]
    by_id: dict[int, LabelClass]
    # The merged and the deleted classes themselves.
    retired: list[LabelClass] = field(default_factory=list)

    @cached_property
    def _by_name(self) -> dict[str, LabelClass]:
        return {normal(each.name): each for each in self.live}

    @cached_property
    def _by_folded_name(self) -> dict[str, list[LabelClass]]:
        alike: dict[str, list[LabelClass]] = {}
        for each in self.live:
            alike.setdefault(folded(each.name), []).append(each)
        return alike

    def exactly(self, name: str) -> LabelClass | None:
        return self._by_name.get(normal(name))

    def alike(self, name: str) -> list[LabelClass]:
        """The classes of this name in any letter case. Only older projects have several."""
        return self._by_folded_name.get(folded(name), [])

    def find(self, name: str) -> LabelClass | None:
        """The class of this name, or else the only one that differs from it in letter case."""
        alike = self.alike(name)
        return self.exactly(name) or (alike[0] if len(alike) == 1 else None)

    def named(self, name: str) -> LabelClass:
        if found := self.find(name):
            return found
        known = ", ".join(each.name for each in self.live[:20]) or "none yet"
        raise Problem(f"There is no class named “{name}”. The classes are: {known}.")

    def with_id(self, class_id: int) -> LabelClass:
        """The live class to change. A page that is out of date may name one that has gone."""
        if class_id not in self.by_id:
            raise NotFound(f"This project has no class {class_id}.")
        if gone := next((each for each in self.retired if each.id == class_id), None):
            raise Conflict(f"{fate(gone.name, self.by_id[class_id])} Reload the page.")
        return self.by_id[class_id]

    def for_label(self, class_id: int) -> LabelClass:
        """The live class that a new label with this id means."""
        if class_id not in self.by_id:
            raise Problem(f"This project has no class {class_id}.")
        if (found := self.by_id[class_id]).deleted:
            raise Problem(f"{fate(found.name, found)} Reload the page.")
        return found

    def name_of(self, class_id: int | None) -> str | None:
        return None if class_id is None else self.by_id[class_id].name

    def chosen_id(self, name: str | None, class_id: int | None) -> int | None:
        """Of the class that a label gives by name or by id. None if it gives neither."""
        if name:
            return self.named(name).id
        return self.for_label(class_id).id if class_id else None

    def live_names(self) -> dict[int, str]:
        """Today's name for each id that a model may predict. Deleted classes are left out."""
        return {id_: each.name for id_, each in self.by_id.items() if not each.deleted}


def load_classes(db: Session, project: Project) -> Classes:
    stored = {each.id: each for each in db.scalars(_OF_PROJECT, {"project": project.id})}

    def taker(each: LabelClass) -> LabelClass:
        while each.merged_into:
            each = stored[each.merged_into]
        return each

    return Classes(
        live=[each for each in stored.values() if not (each.merged_into or each.deleted)],
        by_id={id_: taker(each) for id_, each in stored.items()},
        retired=[each for each in stored.values() if each.merged_into or each.deleted],
    )


def fate(name: str, now: LabelClass) -> str:
    """What became of the class that had this name."""
    return f"The class “{name}” " + ("was deleted." if now.deleted else f"is now “{now.name}”.")


def remember_name(db: Session, leaving: LabelClass) -> None:
    """Call it before a class gives up its name. A name means the class that had it last."""
    db.merge(
        FormerName(project_id=leaving.project_id, name=folded(leaving.name), class_id=leaving.id)
    )


def ever_named(db: Session, project: Project, names: Iterable[str]) -> dict[str, LabelClass]:
    """The class that each name means, through renames and merges. It may be a deleted one."""
    classes = load_classes(db, project)
    # Earlier releases remembered no names, but kept their merged classes.
    former = {folded(each.name): each.id for each in classes.retired}
    renamed = select(FormerName.name, FormerName.class_id).filter_by(project_id=project.id)
    former |= dict(db.execute(renamed).all())
    return {
        name: found
        for name in names
        if (found := classes.find(name) or classes.by_id.get(former.get(folded(name), 0)))
    }


def ensure_classes(
    db: Session, project: Project, names: Iterable[str], import_number: int | None = None
) -> Classes:
    """Add those of `names` that the project lacks in any letter case. A deleted one comes back."""
    classes, new = load_classes(db, project), dict[str, str]()
    for name in names:
        if not classes.alike(name):
            new.setdefault(folded(name), checked(name))
    require_room(classes, len(new))
    deleted = {folded(each.name): each for each in classes.retired if each.deleted}
    keys = _free_keys(classes.live)
    # A retired class can come back, so its colour stays taken.
    colors = new_colors(new.values(), (each.color for each in classes.live + classes.retired))
    for folded_name, name in new.items():
        added = deleted.get(folded_name) or LabelClass(project_id=project.id, color=colors[name])
        added.name, added.key = name, next(keys, None)
        added.deleted, added.import_number = False, import_number
        db.add(added)
    db.flush()
    return load_classes(db, project)


def require_room(classes: Classes, added: int) -> None:
    if added and len(classes.live) + added > limits.CLASSES:
        raise Problem(f"A project can have at most {limits.CLASSES:,} classes.")


def bring_back(db: Session, project: Project, retired: LabelClass) -> None:
    """Revive a class. If its key or name is taken, it gets a free key or a numbered name."""
    classes = load_classes(db, project)
    if any(each.key == retired.key for each in classes.live if each.key):
        retired.key = next(_free_keys(classes.live), None)
    numbered = (f"{retired.name[: limits.NAME_LENGTH - 7]} ({number})" for number in count(2))
    retired.name = next(n for n in chain([retired.name], numbered) if not classes.alike(n))
    retired.merged_into, retired.deleted = None, False
    db.flush()


def keep_classes(
    db: Session, project: Project, classes: Classes, ids: Iterable[int | None]
) -> None:
    """An undo can uncover a label whose class was deleted since. Then the class comes back."""
    for class_id in sorted(set(filter(None, ids))):
        if classes.by_id[class_id].deleted:
            bring_back(db, project, classes.by_id[class_id])


def edit_class(
    db: Session,
    project: Project,
    class_id: int,
    *,
    name: str | None,
    color: str | None,
    key: str | None,
) -> LabelClass:
    """Change what is not None. An empty key removes it; a key in use is swapped with its owner."""
    classes = load_classes(db, project)
    edited = classes.with_id(class_id)
    if name is not None and name != edited.name:
        if other := next((each for each in classes.alike(name) if each is not edited), None):
            raise Conflict(f"There is already a class named “{other.name}”. Merge the two instead.")
        remember_name(db, edited)
        edited.name = checked(name)
    if color is not None:
        edited.color = color.lower()
    if key is not None:
        for owner in classes.live:
            if owner.key == key.lower():
                owner.key = edited.key
        edited.key = key.lower() or None
    return edited


def _free_keys(live: Iterable[LabelClass]) -> Iterator[str]:
    taken = {each.key for each in live}
    return (key for key in DEFAULT_KEYS if key not in taken)
