"""Every error as an RFC 9457 problem."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from answercache.contract.errors import Problem
from answercache.contract.values import Reply

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class ProblemDetails(Reply):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = Field(default=None, description="The request's field that is at fault, where there is one.")


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {MEDIA_TYPE: {"schema": ProblemDetails.model_json_schema()}}}
    for status, meaning in {
        "4XX": "400 broken JSON, 401 no valid key, 403 outside the key's roles or reach, 404, 409, 413 too large, 422.",
        "503": "The database is out of reach, or the service is overloaded. Retry, or treat a lookup as a miss.",
    }.items()
}


def handle_errors(app: FastAPI) -> None:
    for kind in (Problem, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> Response:
    field, headers = None, None
    match error:
        case Problem():
            status, detail, field = error.status, str(error), error.field
            if error.__cause__ is not None and status == 503:
                logger.warning("%s: %s", error, error.__cause__)
        case HTTPException():
            status, detail, headers = error.status_code, error.detail, error.headers
        case ClientDisconnect():
            status, detail = 400, "the connection closed before the body was complete"
        case _:
            status, detail = 500, "an unexpected error, which is in the service's log"
    problem = ProblemDetails(title=HTTPStatus(status).phrase, status=status, detail=detail, field=field)
    return Response(problem.model_dump_json(exclude_none=True), status, headers or _HEADERS.get(status), MEDIA_TYPE)
