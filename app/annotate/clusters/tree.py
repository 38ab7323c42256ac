"""Read the stored tree of clusters."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.annotate.clusters.tables import Clustering
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.errors import Conflict, NotFound
from terralabel.app.pool.copies import copies_by_ordinal
from terralabel.models.arrays import Integers
from terralabel.models.clustering.outline import Group

CLUSTERING = "clustering"
ORDINAL = np.dtype("<i4")
EXAMPLES = 10


class GroupSummary(NamedTuple):
    size: int
    # Evenly spaced members: for a leaf, from the most typical towards its fringe.
    examples: list[int]
    checksum: int


@dataclass(frozen=True, eq=False)
class ClusterTree:
    """Empty until a clustering has run."""

    groups: list[Group]
    order: Integers
    # By ordinal: it still has a sample.
    in_pool: NDArray[np.bool_]

    def numbered(self, number: int) -> Group:
        if number > len(self.groups):
            raise NotFound(f"This project has no cluster {number}.")
        return self.groups[number - 1]

    def members(self, group: Group) -> Integers:
        ordinals = self.order[group.start : group.stop]
        return ordinals[self.in_pool[ordinals]]

    def checksum(self, group: Group) -> int:
        """Tells a group from the one that has its number in another tree."""
        return zlib.crc32(np.sort(self.order[group.start : group.stop]).tobytes())

    def same_members(self, number: int, checksum: int) -> Integers:
        group = self.numbered(number)
        if self.checksum(group) != checksum:
            raise Conflict("The pool was clustered again. Open Clusters and choose one anew.")
        return self.members(group)

    @cached_property
    def summaries(self) -> dict[int, GroupSummary]:
        """By the group's number."""
        return {group.number: self._summary(group) for group in self.groups}

    @cached_property
    def places(self) -> Integers:
        """Where each ordinal stands in `order`."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places), dtype=places.dtype)
        return places

    def _summary(self, group: Group) -> GroupSummary:
        size = len(members := self.members(group))
        spread = np.linspace(0, size, min(EXAMPLES, size), endpoint=False, dtype=int)
        return GroupSummary(size, members[spread].tolist(), self.checksum(group))


_trees = Recent[ClusterTree](2)


def load_tree(db: Session, project: Project) -> ClusterTree:
    made = db.scalar(select(Clustering.created_at).filter_by(project_id=project.id))
    if made is None:
        return ClusterTree([], np.empty(0, ORDINAL), np.empty(0, bool))

    def load() -> ClusterTree:
        stored = db.get_one(Clustering, project.id)
        return ClusterTree(
            [Group(**group) for group in stored.groups],
            np.frombuffer(stored.members, ORDINAL),
            copies_by_ordinal(db, project) > 0,
        )

    return _trees.get((project.uid, project.pool_mark, made), load)
