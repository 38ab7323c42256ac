"""Who is in a project, and how they get in."""

import time

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.accounts.tables import User
from terralabel.app.accounts.tokens import DAY, digest_of_secret, new_secret
from terralabel.app.errors import NotFound
from terralabel.app.projects.access import ROLES, role_in
from terralabel.app.projects.tables import Membership, Project
from terralabel.app.team.tables import Invitation

INVITATION_SECONDS = 7 * DAY


def invite(db: Session, project: Project, role: str, by: User) -> tuple[Invitation, str]:
    secret = new_secret()
    invitation = Invitation(
        project_id=project.id,
        role=role,
        digest=digest_of_secret(secret),
        invited_by=by.id,
        expires_at=time.time() + INVITATION_SECONDS,
    )
    db.add(invitation)
    db.flush()
    return invitation, secret


def find_invitation(db: Session, secret: str) -> tuple[Invitation, Project]:
    """An invitation lapses when its sender is no longer an admin of the project."""
    query = (
        select(Invitation, Project, User).join(Project).join(User, User.id == Invitation.invited_by)
    )
    live = query.where(
        Invitation.digest == digest_of_secret(secret), Invitation.expires_at > time.time()
    )
    for invitation, project, sender in db.execute(live):
        if not sender.disabled and role_in(db, sender, project) == "admin":
            return invitation, project
    raise NotFound("This invitation was already used, withdrawn or has run out. Ask for a new one.")


def accept(db: Session, invitation: Invitation, user: User) -> None:
    """Use the invitation up. It never lowers the role that a member has."""
    member = db.get(Membership, (invitation.project_id, user.id))
    if member is None:
        db.add(Membership(project_id=invitation.project_id, user_id=user.id, role=invitation.role))
    else:
        member.role = max(member.role, invitation.role, key=ROLES.index)
    db.delete(invitation)


def find_member(db: Session, project: Project, user_id: int) -> Membership:
    if member := db.get(Membership, (project.id, user_id)):
        return member
    raise NotFound(f"User {user_id} is not a member of this project.")


def user_names(db: Session) -> dict[int, str]:
    return dict(db.execute(select(User.id, User.name)).all())
