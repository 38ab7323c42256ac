from fastapi import APIRouter, Request, Response
from sqlalchemy import delete, select

from terralabel.app.accounts.identity import SignedIn, set_session_cookie
from terralabel.app.accounts.tables import Token
from terralabel.app.accounts.tokens import issue_token
from terralabel.app.errors import NotFound
from terralabel.app.web.shapes import Body, Id, Listing, Paged, Shape, Text
from terralabel.app.web.state import TheWorkspace

router = APIRouter(tags=["accounts"])


class NewToken(Body):
    name: Text


class Secret(Shape):
    token: str


class TokenOut(Shape):
    id: int
    name: str
    created_at: float


@router.post("/tokens", status_code=201)
def create_token(user: SignedIn, workspace: TheWorkspace, body: NewToken) -> Secret:
    """A new API token with the caller's rights. This is the only time it is shown."""
    with workspace.write() as db:
        return Secret(token=issue_token(db, user, "api", name=body.name))


@router.get("/tokens")
def list_tokens(user: SignedIn, workspace: TheWorkspace, window: Paged) -> Listing[TokenOut]:
    (after,) = window.position()
    mine = select(Token).where(Token.user_id == user.id, Token.kind == "api", Token.id > after)
    with workspace.read() as db:
        tokens = db.scalars(mine.order_by(Token.id).limit(window.limit + 1))
        return window.listing([TokenOut.model_validate(t) for t in tokens], lambda t: t.id)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(user: SignedIn, workspace: TheWorkspace, token_id: Id) -> None:
    with workspace.write() as db:
        token = db.get(Token, token_id)
        if token is None or token.user_id != user.id:
            raise NotFound(f"You have no token {token_id}.")
        db.delete(token)


@router.delete("/session", status_code=204)
def sign_out(_: SignedIn, workspace: TheWorkspace, request: Request, response: Response) -> None:
    with workspace.write() as db:
        db.execute(delete(Token).where(Token.id == request.state.token.id, Token.kind == "session"))
    set_session_cookie(response, workspace, "")
