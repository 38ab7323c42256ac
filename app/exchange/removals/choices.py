"""What a person asks to remove, and the samples that it comes to."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator
from sqlalchemy import select, true
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters.selections import ManySamples, chosen_ids
from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.tables import ACTIVE, Job
from terralabel.app.core.projects.access import Access
from terralabel.app.core.projects.actions import IMPORT
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Id
from terralabel.app.errors import Conflict, NotFound
from terralabel.app.exchange.removals.actions import Which, remove
from terralabel.app.pool.source_names import source_names
from terralabel.app.pool.tables import SCENE_HAS_TILES, Removal, Sample, Scene

Name = Annotated[str, Field(min_length=1, max_length=4_000)]


class Choice(ManySamples):
    """Give exactly one of `source`, `scene`, `samples` and `filter`."""

    source: Annotated[Id | Name | None, Field(description="Its id, or its `source_name`")] = None
    scene: Annotated[Id | Name | None, Field(description="Its id, or its name")] = None

    @model_validator(mode="after")
    def has_one(self) -> Self:
        if [self.source, self.scene, self.samples, self.filter].count(None) != 3:
            raise ValueError("give exactly one of source, scene, samples and filter")
        return self

    def settled(self, access: Access) -> "Choice":
        """With the samples that match in place of a filter."""
        return self if self.filter is None else Choice(samples=chosen_ids(access, self))


class Selection(NamedTuple):
    which: Which
    description: str
    scope: str
    # The sources that an import could still add such samples from.
    source_ids: Sequence[int] = ()


def selection_of(db: Session, project: Project, choice: Choice) -> Selection:
    sources = source_names(db, project)
    if choice.source is not None:
        return _source(db, sources, choice.source)
    if choice.scene is not None:
        scenes = db.scalars(select(Scene).where(Scene.project_id == project.id, SCENE_HAS_TILES))
        named = [(each, f"{sources[each.source_id]}/{each.name}") for each in scenes]
        found = {path: each for each, path in named if choice.scene in (each.id, each.name, path)}
        if not found:
            raise NotFound(f"The pool has no scene “{choice.scene}”.")
        if len(found) > 1:
            raise Conflict(f"Several scenes have that name. Give one of: {', '.join(found)}.")
        (scene,) = found.values()
        mine = Sample.scene_id == scene.id
        return Selection(mine, f"the scene “{scene.name}”", "scene", [scene.source_id])
    ids, names = set(choice.samples or ()), dict[int, str]()
    for some in in_batches(list(ids)):
        query = select(Sample.id, Sample.name, Sample.project_id).where(Sample.id.in_(some))
        names |= {id_: name for id_, name, owner in db.execute(query) if owner == project.id}
    if unknown := ids - names.keys():
        raise NotFound(f"This project has no sample {min(unknown)}. Nothing was removed.")
    more = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
    return Selection(ids, f"“{names[min(ids)]}”{more}", "samples")


def _source(db: Session, sources: dict[int, str], wanted: int | str) -> Selection:
    """A `source_name` may also be that of one table in a folder."""
    whole = sources.get(wanted, "") if isinstance(wanted, int) else wanted
    name, _, table = (whole, "", "") if whole in sources.values() else whole.partition("/")
    ids = [id_ for id_, each in sources.items() if each == name]
    mine = Sample.source_id.in_(ids) & (Sample.sheet == table if table else true())
    if not db.scalar(select(Sample.id).where(mine).limit(1)):
        raise NotFound(f"The pool has no samples from a source “{wanted}”.")
    return Selection(mine, f"the source “{whole}”", "samples" if table else "source", ids)


def remove_chosen(db: Session, project: Project, choice: Choice) -> Removal:
    chosen = selection_of(db, project, choice)
    imports = select(Job.params).filter_by(project_id=project.id, kind=IMPORT)
    for params in db.scalars(imports.where(Job.state.in_(ACTIVE))):
        if set(chosen.source_ids) & set(params["sources"]):
            raise Conflict(f"An import is reading {chosen.description}. Cancel it, or let it end.")
    removal = remove(db, project, chosen.which, chosen.description, chosen.scope)
    assert removal, "a selection is never empty"
    return removal
