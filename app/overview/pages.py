import numpy as np
from fastapi import APIRouter, Request, Response

from terralabel.app.accounts.identity import SignedIn
from terralabel.app.audit.accuracy import pool_accuracy
from terralabel.app.audit.evidence import gather_evidence
from terralabel.app.finish.advice import claim
from terralabel.app.finish.planning import standing_of
from terralabel.app.imports.actions import IMPORT
from terralabel.app.jobs.api import JobOut
from terralabel.app.labeling.current import class_counts
from terralabel.app.overview.api import list_projects
from terralabel.app.overview.next_step import next_step
from terralabel.app.overview.progress import active_jobs, count_samples
from terralabel.app.projects.access import Annotator
from terralabel.app.projects.classes import load_classes
from terralabel.app.training.versions import served_version
from terralabel.app.web.rendering import Tab, render
from terralabel.app.web.shapes import Paged
from terralabel.app.web.state import TheWorkspace

router = APIRouter()
TABS = (Tab(0, "Overview", "", "annotator"),)


@router.get("/")
def home(request: Request, user: SignedIn, workspace: TheWorkspace, window: Paged) -> Response:
    return render(request, "overview/home.html", projects=list_projects(user, workspace, window))


@router.get("/projects/{slug}")
def overview(access: Annotator) -> Response:
    project = access.project
    with access.read() as db:
        counts, classes = count_samples(db, project), load_classes(db, project)
        version, jobs = served_version(db, project), active_jobs(db, project)
        importing = any(job.kind == IMPORT for job in jobs)
        evidence = gather_evidence(db, project)
        standing = standing_of(db, project, evidence)
        predicted = np.bincount(evidence.predictions["class_id"][evidence.remainder])
        return access.render(
            "overview/project.html",
            counts=counts,
            classes=classes.live,
            labeled=class_counts(db, project),
            predicted=dict(enumerate(predicted.tolist())),
            version=version,
            jobs=[JobOut.model_validate(job) for job in jobs],
            accuracy=pool_accuracy(db, project, evidence).pool,
            step=next_step(counts, standing, importing),
            certified=standing.stage == "certified" and standing.latest and claim(standing.latest),
        )
