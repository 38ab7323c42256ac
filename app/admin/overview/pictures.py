"""A few samples to show a project or a class by. The cost does not grow with the pool."""

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.conditions import has_class
from terralabel.app.labels.current import labels_where
from terralabel.app.pool.tables import Content, Sample

PICTURES = 8


def pool_pictures(db: Session, project: Project, count: int = PICTURES) -> list[int]:
    """Sample ids from all over the pool, since its first samples often share a folder."""
    # Twice as many places, for some may have been removed.
    places = np.linspace(0, project.content_count, 2 * count, endpoint=False).astype(int)
    query = (
        select(func.min(Sample.id))
        .join(Content)
        .where(Content.project_id == project.id, Content.ordinal.in_(places.tolist()))
        .group_by(Content.ordinal)
        .order_by(Content.ordinal)
    )
    found = list(db.scalars(query))
    return (found[::2] + found[1::2])[:count]


def class_pictures(db: Session, project: Project, class_id: int) -> list[int]:
    """Sample ids that people gave the class."""
    labels = labels_where(project, has_class(class_id))
    sample = select(func.min(Sample.id)).where(Sample.content_id == labels.c.content_id)
    query = select(sample.scalar_subquery()).select_from(labels).limit(PICTURES)
    return sorted(db.scalars(query))
