from collections import defaultdict
from typing import Literal

from fastapi import APIRouter, Response

from terralabel.app.annotate.clusters.api import list_clusters, list_members
from terralabel.app.annotate.clusters.tree import CLUSTERING, load_tree
from terralabel.app.core import limits
from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.projects.access import Reviewer
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.web.shapes import Id, Paged, PageRequest

router = APIRouter(prefix="/projects/{slug}")


@router.get("/clusters")
def tree_page(access: Reviewer, view: Literal["gallery", "tree"] = "gallery") -> Response:
    parts = defaultdict(list)
    clusters = list_clusters(access, PageRequest(limit=limits.LIST_LENGTH)).items
    for cluster in clusters:
        parts[cluster.parent].append(cluster)
    with access.read() as db:
        job = latest_job(db, access.project.id, CLUSTERING)
        classes = {each.name: each for each in load_classes(db, access.project).live}
    return access.render(
        "annotate/clusters/tree.html",
        parts=parts,
        leaves=[cluster for cluster in clusters if not cluster.split],
        as_tree=view == "tree",
        classes=classes,
        job=job and JobOut.model_validate(job),
    )


@router.get("/clusters/{cluster_id}")
def members_page(access: Reviewer, cluster_id: Id, window: Paged) -> Response:
    members = list_members(access, cluster_id, window)
    with access.read() as db:
        tree = load_tree(db, access.project)
        classes = {each.name: each for each in load_classes(db, access.project).live}
    group = tree.numbered(cluster_id)
    return access.render(
        "annotate/clusters/members.html",
        group=group,
        checksum=tree.checksum(group),
        members=members,
        classes=classes,
    )


@router.get("/clusters/{cluster_id}/grid")
def cluster_grid_page(access: Reviewer, cluster_id: Id, checksum: int) -> Response:
    with access.read() as db:
        members = load_tree(db, access.project).same_members(cluster_id, checksum)
    return access.render(
        "annotate/clusters/grid.html",
        feed=f"{access.api_url}/clusters/{cluster_id}/grid",
        fields={"checksum": checksum},
        cluster_id=cluster_id,
        size=len(members),
    )
