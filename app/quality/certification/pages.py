from fastapi import APIRouter, Response

from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.web.shapes import Id
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.quality.certification.advice import ERRORS, advise, claim
from terralabel.app.quality.certification.checks import count_answers
from terralabel.app.quality.certification.history import all_attempts, numbered_attempt
from terralabel.app.quality.certification.status import USUAL_CONFIDENCE, USUAL_ERROR, status_of
from terralabel.app.quality.certification.tables import Target

router = APIRouter(prefix="/projects/{slug}/finish")


@router.get("")
def finish_page(access: Annotator) -> Response:
    with snapshot(access.workspace, access.project.id, None) as live:
        db, status = live.db, status_of(live)
        target, latest = status.target, status.latest
        return access.render(
            "quality/certification/finish.html",
            now=status,
            step=advise(status),
            claim=claim,
            errors=list(ERRORS),
            error=target.error if target else USUAL_ERROR,
            confidence=target.confidence if target else USUAL_CONFIDENCE,
            answered=count_answers(db, latest) if latest else 0,
            attempts=all_attempts(db, access.project),
        )


@router.get("/grid")
def uncertain_page(access: Annotator) -> Response:
    with access.read() as db:
        target, attempts = db.get(Target, access.project.id), all_attempts(db, access.project)
    return access.render(
        "quality/certification/grid.html",
        feed=f"{access.api_url}/finish/grid",
        # Another target, or another attempt, starts the progress bar afresh.
        goal=f"{target and claim(target)} {len(attempts)}",
    )


@router.get("/{number}/check")
def check_page(access: Annotator, number: Id) -> Response:
    with access.read() as db:
        attempt = numbered_attempt(db, access.project, number)
    return access.render(
        "quality/audit/blind.html",
        title="Blind check",
        feed=f"{access.api_url}/certifications/{number}/answers",
        then=f"{access.page_url}/finish/{number}",
        sitting=0,
        points=attempt.by_points,
        note="Drawn at random from the frozen export, with its label hidden. One that you "
        "cannot tell counts as wrong. The result opens by itself.",
    )
