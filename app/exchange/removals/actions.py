"""A removal leaves the label log alone: a label counts while its content has a sample."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, insert, select
from sqlalchemy.orm import Session

from terralabel.app.annotate.instructions.tables import Example
from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import NotFound
from terralabel.app.labels.conditions import has_label
from terralabel.app.labels.log import request_retraining
from terralabel.app.pool.copies import recount
from terralabel.app.pool.removed import move_back, move_out
from terralabel.app.pool.tables import Removal, RemovedSample, Sample

# A condition on `Sample`, or any number of sample ids.
Which = ColumnElement[bool] | Collection[int]


class Impact(NamedTuple):
    """`labels` leaves out those that stay in use, on an identical sample that is not removed."""

    samples: int
    labels: int
    content_ids: list[int]


def impact_of(db: Session, project: Project, which: Which) -> Impact:
    chosen, contents, labeled = set[int](), set[int](), set[int]()
    query = select(Sample.id, Sample.content_id, has_label(Sample.content_id), Sample.project_id)
    for part in _parts(which):
        for id_, content_id, is_labeled, owner in db.connection().execute(query.where(part)):
            if owner == project.id:
                chosen.add(id_)
                contents.add(content_id)
                labeled.update([content_id] * is_labeled)
    for ids in in_batches(list(labeled)):
        copies = select(Sample.id, Sample.content_id).where(Sample.content_id.in_(ids))
        labeled -= {content_id for id_, content_id in db.execute(copies) if id_ not in chosen}
    return Impact(len(chosen), len(labeled), list(contents))


def remove(
    db: Session, project: Project, which: Which, description: str, scope: str = "import"
) -> Removal | None:
    """None if no sample matches. With the scope `import`, one that is found again comes back."""
    samples, labels, content_ids = impact_of(db, project, which)
    if not samples:
        return None
    removal = Removal(
        project_id=project.id, description=description, scope=scope, samples=samples, labels=labels
    )
    db.add(removal)
    db.flush()
    for part in _parts(which):
        # The sum keeps the database from walking the whole project along its index.
        mine = part & (Sample.project_id + 0 == project.id)
        move_out(db, removal, mine, exists().where(Example.sample_id == Sample.id))
    recount(db, project, content_ids, "moved")
    request_retraining(db, project)
    return removal


def undo_removal(db: Session, project: Project, removal_id: int) -> Impact:
    """Put its samples back, with their labels, and forget it."""
    removal = db.get(Removal, removal_id)
    if removal is None or removal.project_id != project.id:
        raise NotFound(f"This project has no removal {removal_id}. It may be undone already.")
    mine = RemovedSample.removal_id == removal.id
    ids = db.scalars(select(RemovedSample.id).where(mine)).all()
    examples = db.scalars(select(RemovedSample.id).where(mine, RemovedSample.was_example)).all()
    move_back(db, mine)
    for id_ in examples:
        db.execute(insert(Example).values(sample_id=id_, project_id=project.id))
    db.delete(removal)
    impact = impact_of(db, project, ids)
    recount(db, project, impact.content_ids, "moved")
    request_retraining(db, project)
    return impact


def standing_removals(db: Session, project: Project) -> Sequence[Removal]:
    """Newest first. Imports may have brought all of one's samples back."""
    stands = exists().where(RemovedSample.removal_id == Removal.id)
    query = select(Removal).where(Removal.project_id == project.id, stands)
    return db.scalars(query.order_by(Removal.id.desc())).all()


def _parts(which: Which) -> list[ColumnElement[bool]]:
    if isinstance(which, ColumnElement):
        return [which]
    return [Sample.id.in_(ids) for ids in in_batches(sorted(set(which)))]
