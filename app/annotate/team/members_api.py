"""Routes for members, their rights and invitations."""

import time
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field
from sqlalchemy import delete, select

from terralabel.app.annotate.team.members import (
    drop_lapsed_invitations,
    find_invitation,
    find_member,
    usable,
)
from terralabel.app.annotate.team.tables import Invitation
from terralabel.app.core.accounts.api import UserOut
from terralabel.app.core.accounts.identity import WorkspaceAdmin, browser_user, set_session_cookie
from terralabel.app.core.accounts.passwords import create_user, hash_password
from terralabel.app.core.accounts.tables import Token, User
from terralabel.app.core.accounts.tokens import DAY, digest_of_secret, issue_token, new_secret
from terralabel.app.core.projects.access import ROLES, Access, Admin, Reviewer
from terralabel.app.core.projects.tables import Membership
from terralabel.app.core.web.public_address import public_address
from terralabel.app.core.web.shapes import Body, Id, Listing, Paged, Shape, Text
from terralabel.app.core.web.state import TheWorkspace
from terralabel.app.errors import Conflict, NotFound, Problem

router = APIRouter()

INVITATION_SECONDS = 7 * DAY


class RoleIn(Body):
    role: Literal["annotator", "reviewer", "admin"] = "annotator"


class MemberOut(Shape):
    id: int
    name: str
    role: str
    disabled: bool


class UserChange(Body):
    is_admin: bool | None = None
    disabled: bool | None = None


class InvitationOut(Shape):
    id: int
    role: str
    expires_at: float


class NewInvitation(InvitationOut):
    link: str
    caveat: Annotated[str | None, Field(description="Why the link may not work for others")]


class Acceptance(Body):
    """`invitation` ends the link. A name and password make an account; a session needs neither."""

    invitation: Text
    name: Text | None = None
    password: Text | None = None


class Joined(Shape):
    slug: str


@router.get("/projects/{slug}/members")
def list_members(access: Reviewer, window: Paged) -> Listing[MemberOut]:
    """Admins of the workspace are admins of every project without being members."""
    query = select(User.id, User.name, Membership.role, User.disabled).join(Membership)
    query = query.where(Membership.project_id == access.project.id)
    with access.read() as db:
        members = list(map(MemberOut.model_validate, db.execute(window.by_id(query, User.id))))
    return window.listing(members, lambda member: member.id)


@router.put("/projects/{slug}/members/{user_id}", status_code=204)
def change_role(access: Admin, user_id: Id, body: RoleIn) -> None:
    _not_oneself(access, user_id)
    with access.write() as db:
        drop_lapsed_invitations(db)
        find_member(db, access.project, user_id).role = body.role


@router.delete("/projects/{slug}/members/{user_id}", status_code=204)
def remove_member(access: Admin, user_id: Id) -> None:
    """Their labels stay."""
    _not_oneself(access, user_id)
    with access.write() as db:
        db.delete(find_member(db, access.project, user_id))


@router.patch("/users/{user_id}", tags=["accounts"])
def change_user(
    admin: WorkspaceAdmin, workspace: TheWorkspace, user_id: Id, body: UserChange
) -> UserOut:
    """Disable or enable an account, or make it an admin of the workspace. Its labels stay.

    Disabling ends its sessions, API tokens and invitations for good.
    """
    with workspace.write() as db:
        user = db.get(User, user_id)
        if user is None:
            raise NotFound(f"There is no user {user_id}.")
        caller = db.get_one(User, admin.id)
        # Checked under the lock, so that two admins cannot remove each other at once.
        if user is caller or caller.disabled or not caller.is_admin:
            raise Conflict("You cannot change your own account. Another admin can.")
        drop_lapsed_invitations(db)
        if body.disabled or user.disabled:
            db.execute(delete(Token).where(Token.user_id == user.id))
        for field, value in body.model_dump(exclude_none=True).items():
            setattr(user, field, value)
    return UserOut.model_validate(user)


@router.post("/projects/{slug}/invitations", status_code=201)
def create_invitation(access: Admin, body: RoleIn) -> NewInvitation:
    """A link for one person, good for a week. This is the only time it is shown."""
    secret = new_secret()
    invitation = Invitation(
        project_id=access.project.id,
        role=body.role,
        digest=digest_of_secret(secret),
        invited_by=access.user.id,
        expires_at=time.time() + INVITATION_SECONDS,
    )
    with access.write() as db:
        db.add(invitation)
    address = public_address(access.request)
    return NewInvitation(
        **InvitationOut.model_validate(invitation).model_dump(),
        link=f"{address.url}/join/{secret}",
        caveat=address.caveat,
    )


@router.get("/projects/{slug}/invitations")
def list_invitations(access: Admin, window: Paged) -> Listing[InvitationOut]:
    """Those that can still be used."""
    query = select(Invitation).where(Invitation.project_id == access.project.id, usable())
    with access.read() as db:
        found = db.scalars(window.by_id(query, Invitation.id))
        return window.listing(list(map(InvitationOut.model_validate, found)), lambda each: each.id)


@router.delete("/projects/{slug}/invitations/{invitation_id}", status_code=204)
def withdraw_invitation(access: Admin, invitation_id: Id) -> None:
    with access.write() as db:
        invitation = db.get(Invitation, invitation_id)
        if invitation is None or invitation.project_id != access.project.id:
            raise NotFound(f"This project has no invitation {invitation_id}.")
        db.delete(invitation)


@router.post("/joins")
def join(request: Request, response: Response, workspace: TheWorkspace, body: Acceptance) -> Joined:
    """Accept an invitation. A new account is signed in at once."""
    with workspace.read() as db:
        find_invitation(db, body.invitation)  # before the costly hash, which strangers could run up
    hashed = hash_password(body.password or "") if body.name else None
    with workspace.write() as db:
        invitation, project = find_invitation(db, body.invitation)
        if body.name and hashed:
            user = create_user(db, body.name, hashed)
            set_session_cookie(response, workspace, issue_token(db, user, "session"))
        elif signed_in := browser_user(db, request):
            user = signed_in
        else:
            raise Problem("Give a name and a password for a new account, or sign in first.")
        drop_lapsed_invitations(db)
        if member := db.get(Membership, (project.id, user.id)):
            member.role = max(member.role, invitation.role, key=ROLES.index)  # never a lower one
        else:
            db.add(Membership(project_id=project.id, user_id=user.id, role=invitation.role))
        db.delete(invitation)
    return Joined(slug=project.slug)


def _not_oneself(access: Access, user_id: int) -> None:
    if user_id == access.user.id:
        raise Conflict("You cannot change your own place in a project. Another admin can.")
