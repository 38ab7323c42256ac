"""Every failure as `application/problem+json` for clients, or as a page for people."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from terralabel.app.core.database import is_out_of_room
from terralabel.app.core.validation import MOST_FAULTS, in_plain_words
from terralabel.app.core.web.state import API
from terralabel.app.core.web.templates import render
from terralabel.app.errors import Problem

log = logging.getLogger(__name__)


def problem_response(status: int, detail: str) -> JSONResponse:
    # A detail may quote input that is not valid Unicode.
    detail = detail.encode(errors="replace").decode()
    return JSONResponse(
        {"title": HTTPStatus(status).phrase, "status": status, "detail": detail},
        status,
        headers={"WWW-Authenticate": "Bearer"} if status == 401 else None,
        media_type="application/problem+json",
    )


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        case Problem():
            return error.status, str(error)
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            # A location starts with the part of the request, such as its body.
            faults = error.errors()[:MOST_FAULTS]
            return 422, in_plain_words([{**each, "loc": each["loc"][1:]} for each in faults])
        case OperationalError() if not is_out_of_room(error):
            log.error("The database is unavailable: %s", error.orig)
            # The cause may name the database's host and user, and anybody may be asking.
            return 503, "The server cannot use its database; see its log."
        case OperationalError() | OSError():
            cause = error.orig if isinstance(error, OperationalError) else error.strerror
            log.error("Storage failed: %s", cause)
            return 507, f"The server's storage failed ({cause}). Is its disk full or read-only?"
    return 500, "The server hit an unexpected error. Its log has the details."


async def _answer(request: Request, error: Exception) -> Response:
    status, detail = _explain(error)
    response: Response
    # A download leads a browser's tab to the API, and then a person reads the answer. Only such
    # requests carry this header, whereas some HTTP libraries ask for HTML by default.
    in_a_tab = "upgrade-insecure-requests" in request.headers
    is_api = request.scope["path"].startswith(request.scope["root_path"] + API)
    if (is_api and not in_a_tab) or "hx-request" in request.headers:
        response = problem_response(status, detail)
    else:
        template = "core/accounts/sign_in.html" if status == 401 else "problem.html"
        response = render(request, template, status, title=HTTPStatus(status).phrase, detail=detail)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def handle_problems(app: FastAPI) -> None:
    for kind in (
        Problem,
        HTTPException,
        RequestValidationError,
        OperationalError,
        OSError,
        Exception,
    ):
        app.add_exception_handler(kind, _answer)
