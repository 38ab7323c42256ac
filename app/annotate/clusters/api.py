from collections import Counter
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from terralabel.app.annotate.clusters.tree import CLUSTERING, load_tree
from terralabel.app.annotate.grid.next_tiles import GridPageIn, GridPageOut, deal_page
from terralabel.app.annotate.viewer.labeled_thumbnails import Thumbnail, thumbnails
from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.projects.access import Admin, Reviewer
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.web.shapes import Id, Listing, Paged, Shape
from terralabel.app.labels.current import training_labels

router = APIRouter(prefix="/projects/{slug}", tags=["clustering"])


class ClusterOut(Shape):
    id: int
    parent: int | None
    size: Annotated[int, Field(description="Identical samples count once")]
    split: Annotated[
        Literal["valley", "forced"] | None,
        Field(description="`forced` only makes a group small enough to show; null is a leaf"),
    ]
    valley_depth: float | None
    labels: Annotated[dict[str, int], Field(description="Human labels in it, commonest first")]
    examples: list[Thumbnail]
    checksum: Annotated[int, Field(description="Of its members, which a new tree may change")]


class ClusterPageIn(GridPageIn):
    checksum: Annotated[int, Field(description="As `clusters` gave it")]


@router.post("/clusterings", status_code=202)
def start_clustering(access: Admin) -> JobOut:
    """Group the pool by look alone. The new tree replaces the last one."""
    with access.write() as db:
        return JobOut.model_validate(enqueue(db, access.project.id, CLUSTERING))


@router.get("/clusters")
def list_clusters(access: Reviewer, window: Paged) -> Listing[ClusterOut]:
    """Every group of the newest tree, each before its two parts."""
    (after,) = window.position()
    with access.read() as db:
        tree, classes = load_tree(db, access.project), load_classes(db, access.project)
        groups = tree.groups[after : after + window.limit + 1]
        labels = training_labels(db, access.project, len(tree.order))
        summaries = [tree.summaries[group.number] for group in groups]
        shown = thumbnails(db, access, classes, [at for each in summaries for at in each.examples])
    places, clusters = tree.places[labels.rows], []
    for group, (size, ordinals, checksum) in zip(groups, summaries, strict=True):
        inside = labels.classes[(places >= group.start) & (places < group.stop)]
        counts = Counter(inside.tolist()).most_common()
        clusters.append(
            ClusterOut(
                id=group.number,
                parent=group.parent,
                size=size,
                split="forced" if group.forced else "valley" if group.valley_depth else None,
                valley_depth=group.valley_depth,
                labels={classes.by_id[class_id].name: count for class_id, count in counts},
                examples=[shown[ordinal] for ordinal in ordinals if ordinal in shown],
                checksum=checksum,
            )
        )
    return window.listing(clusters, lambda cluster: cluster.id)


@router.get("/clusters/{cluster_id}/samples")
def list_members(access: Reviewer, cluster_id: Id, window: Paged) -> Listing[Thumbnail]:
    """Leaf by leaf, the most typical of each first."""
    (after,) = window.position()
    with access.read() as db:
        tree = load_tree(db, access.project)
        members, end = tree.members(tree.numbered(cluster_id)), after + window.limit
        ordinals = members[after:end].tolist()
        shown = thumbnails(db, access, load_classes(db, access.project), ordinals)
    return Listing(
        items=[shown[ordinal] for ordinal in ordinals if ordinal in shown],
        next=str(end) if end < len(members) else None,
    )


@router.post("/clusters/{cluster_id}/grid")
def deal_cluster(access: Reviewer, cluster_id: Id, body: ClusterPageIn) -> GridPageOut:
    """Like `grid`, from all the samples of one cluster."""
    with access.read() as db:
        members = load_tree(db, access.project).same_members(cluster_id, body.checksum)
    return deal_page(access, body, among=members)
