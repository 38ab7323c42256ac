from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from terralabel.app.annotate.team.api import get_agreement, list_withdrawals
from terralabel.app.annotate.team.known_answers_api import get_known_answers, list_misses
from terralabel.app.annotate.team.members import find_invitation
from terralabel.app.annotate.team.members_api import list_invitations, list_members
from terralabel.app.core.accounts.identity import browser_user
from terralabel.app.core.projects.access import Reviewer
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.web.shapes import Id, Paged, PageRequest
from terralabel.app.core.web.state import TheWorkspace
from terralabel.app.core.web.templates import render
from terralabel.app.pool.samples import find_sample

router = APIRouter()


@router.get("/join/{secret}")
def join_page(request: Request, workspace: TheWorkspace, secret: str) -> Response:
    with workspace.read() as db:
        invitation, project = find_invitation(db, secret)
        request.state.user = browser_user(db, request)
    return render(
        request, "annotate/team/join.html", secret=secret, role=invitation.role, name=project.name
    )


@router.get("/projects/{slug}/team")
def team_page(access: Reviewer) -> Response:
    everything = PageRequest(limit=1_000)
    return access.render(
        "annotate/team/team.html",
        members=list_members(access, everything).items,
        invitations=list_invitations(access, everything).items if access.may("admin") else [],
        agreement=get_agreement(access),
        withdrawals=list_withdrawals(access, everything).items,
        checks=get_known_answers(access),
    )


@router.get("/projects/{slug}/team/misses")
def misses_page(access: Reviewer, window: Paged, user: Id | None = None) -> Response:
    with access.read() as db:
        classes = {each.name: each for each in load_classes(db, access.project).live}
    misses = list_misses(access, window, user)
    return access.render("annotate/team/misses.html", misses=misses, classes=classes)


@router.get("/projects/{slug}/disputes")
def disputes_page(access: Reviewer) -> Response:
    return access.render("annotate/team/disputes.html")


@router.get("/projects/{slug}/samples/{sample_id}")
def sample_page(access: Reviewer, sample_id: Id) -> Response:
    """A sample's history is in the pool browser's large view."""
    with access.read() as db:
        find_sample(db, access.project, sample_id)
    return RedirectResponse(f"{access.page_url}/pool?sample={sample_id}")
