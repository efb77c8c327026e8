"""Failures that a caller can act on. Each becomes an RFC 9457 problem over HTTP, and one line on the command line."""

from typing import ClassVar

from pydantic import ValidationError


class Problem(Exception):
    status: ClassVar[int]

    def __init__(self, detail: str, *, field: str | None = None) -> None:
        super().__init__(f"{field}: {detail}" if field else detail)
        self.field = field


class Malformed(Problem):
    status = 400


class Unauthenticated(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422

    @classmethod
    def from_validation(cls, error: ValidationError, whole: str | None = None) -> "Invalid":
        """Names the faulty fields, and never echoes their values: those may be users' text."""
        faults = [
            (_printable(".".join(map(str, fault["loc"]))), fault["msg"].removeprefix("Value error, "))
            for fault in error.errors(include_url=False, include_input=False, include_context=False)[:5]
        ]
        (field, detail), *others = faults
        return cls("; ".join([detail, *(f"{name}: {message}" for name, message in others)]), field=field or whole)


class Unavailable(Problem):
    """The database is out of reach, or the service is past what it can serve. Trying again may work."""

    status = 503


class Misconfigured(Problem):
    """The service cannot run with these settings."""

    status = 503


def _printable(name: str) -> str:
    return name[:200].encode(errors="backslashreplace").decode()
