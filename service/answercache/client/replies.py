"""Turning what came back into one of the contract's types, or one of its errors."""

import json
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from answercache.contract import errors

_REFUSALS: dict[int, type[errors.Problem]] = {
    kind.status: kind
    for kind in (
        errors.Malformed,
        errors.Unauthenticated,
        errors.Forbidden,
        errors.NotFound,
        errors.Conflict,
        errors.TooLarge,
        errors.Invalid,
    )
}


def read_reply(kind: Any, status: int, body: bytes) -> Any:
    if status != 200:
        raise _problem(status, body)
    try:
        return _adapter(kind).validate_json(body)
    except ValidationError as error:
        fault = errors.Invalid.from_validation(error)
        raise errors.Unavailable(f"the reply is not one that this client can read: {fault}") from None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _problem(status: int, body: bytes) -> errors.Problem:
    try:
        details = json.loads(body)
        detail, field = str(details["detail"]), details.get("field")
    except (ValueError, TypeError, KeyError):
        detail, field = f"status {status} from something other than answercache, such as a gateway", None
    passing = status >= 500 or status in (408, 429)
    problem = (errors.Unavailable if passing else _REFUSALS.get(status, errors.Misconfigured))(detail)
    problem.field = field
    return problem
