from collections import Counter

import numpy as np
from fastapi import APIRouter, Request, Response

from terralabel.app.admin.overview.covers import cover_of, sources_of
from terralabel.app.admin.overview.pictures import class_pictures, pool_pictures
from terralabel.app.admin.projects.api import projects_of
from terralabel.app.admin.projects.progress import Counts, active_jobs, count_samples
from terralabel.app.core.accounts.identity import SignedIn
from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.projects.actions import IMPORT
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Paged
from terralabel.app.core.web.state import TheWorkspace
from terralabel.app.core.web.templates import render
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.features.embeddings.status import feature_status
from terralabel.app.labels.current import class_counts
from terralabel.app.pool.recordings import has_recording
from terralabel.app.quality.audit.accuracy import pool_accuracy
from terralabel.app.quality.audit.evidence import gather_evidence
from terralabel.app.quality.certification.advice import Step, advise, claim
from terralabel.app.quality.certification.status import Status, status_of

router = APIRouter()

PICTURED_CLASSES = 40


@router.get("/")
def home(request: Request, user: SignedIn, workspace: TheWorkspace, window: Paged) -> Response:
    with workspace.read() as db:
        projects = db.scalars(window.by_id(projects_of(user), Project.id)).all()
        covers = [cover_of(db, project, user) for project in projects]
        names = Counter(db.scalars(projects_of(user).with_only_columns(Project.name)))
        return render(
            request,
            "admin/overview/home.html",
            covers=window.listing(covers, lambda last: last.project.id),
            namesakes={name for name, count in names.items() if count > 1},
        )


@router.get("/projects/{slug}")
def overview(access: Annotator) -> Response:
    with snapshot(access.workspace, access.project.id, None) as now:
        db, project = now.db, now.project
        counts, jobs = count_samples(db, project), active_jobs(db, project)
        importing = any(job.kind == IMPORT for job in jobs)
        evidence = gather_evidence(db, project)
        status = status_of(now, evidence)
        # Identical images each count, as they do in the pool.
        left = evidence.remainder
        predicted = np.bincount(evidence.predictions["class_id"][left], evidence.copies[left])
        return access.render(
            "admin/overview/project.html",
            counts=counts,
            classes=now.classes.live,
            labeled=class_counts(db, project),
            predicted=dict(enumerate(predicted.astype(int).tolist())),
            sources=sources_of(db, project),
            pictures=pool_pictures(db, project, 12),
            class_pictures={
                each.id: class_pictures(db, project, each.id)
                for each in now.classes.live[:PICTURED_CLASSES]
            },
            version=now.version,
            features=feature_status(db, project),
            jobs=[JobOut.model_validate(job) for job in jobs],
            by_points=status.by_points,
            accuracy=status.audited
            if status.by_points
            else pool_accuracy(db, project, evidence).pool,
            step=next_step(counts, status, importing, has_recording(db, project)),
            certified=status.stage == "certified" and status.latest and claim(status.latest),
        )


def next_step(counts: Counts, status: Status, importing: bool, has_frames: bool) -> Step:
    """The one thing most worth doing next in a project."""
    if counts.samples == 0 and not importing:
        return Step(
            "The pool is empty. Add a folder, a zip or loose images.", "Import", "/import", "admin"
        )
    if counts.samples and counts.unlabeled == 0 and status.target is None:
        return Step(
            "Every sample has been decided by a person. For a stated error rate, see Finish.",
            "Export",
            "/export",
            "reviewer",
        )
    # Frames that are cut into regions take no ranges.
    if has_frames and status.stage == "label" and not status.by_points:
        return Step(
            "Label a few short ranges of each class, then those where the model is unsure.",
            "Open the timeline",
            "/timeline",
        )
    if counts.labeled == 0:
        return Step(
            "Label the first samples. The model learns from each one.", "Start labeling", "/label"
        )
    if importing and status.stage != "check":
        return Step("Keep labeling while the import runs.", "Keep labeling", "/label")
    return advise(status)
