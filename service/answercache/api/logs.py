"""The service's log: one JSON object a line on standard error, with no user's text and no credential.

Any exception's message may quote what it was working on, so an exception is shown by its type and its stack. Other
libraries' messages are shown without their values.
"""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from answercache.contract.errors import Misconfigured, Unavailable

# Where a library's message goes on to quote a value, or to print a stack of its own.
_QUOTING = re.compile(r"""['"\n].*""", re.DOTALL)
_LONGEST_CHAIN = 5


def config(level: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`, which uvicorn calls in each worker."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": f"{__name__}.JsonFormatter"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {"answercache": {"level": level.upper()}},
    }


class JsonFormatter(logging.Formatter):
    """`extra={"fields": {...}}` adds members to the line."""

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.partition(".")[0] == "answercache"
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _our_message(record) if ours else _foreign_message(record),
            **(getattr(record, "fields", {}) if ours else {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["errors"] = [{"error": _summary(each), "stack": _stack(each)} for each in _chain(error)]
        return json.dumps(line, default=lambda value: type(value).__name__)


def _our_message(record: logging.LogRecord) -> str:
    values = record.args if isinstance(record.args, tuple) else ()
    return _filled(record, tuple(_summary(each) if isinstance(each, BaseException) else each for each in values))


def _foreign_message(record: logging.LogRecord) -> str:
    values = record.args if isinstance(record.args, tuple) else ()
    message = _filled(record, tuple(each if isinstance(each, int | float) else "..." for each in values))
    return _QUOTING.sub("", message).strip()


def _filled(record: logging.LogRecord, values: tuple[object, ...]) -> str:
    template = _summary(record.msg) if isinstance(record.msg, BaseException) else str(record.msg)
    try:
        return template % values if values else template
    except (TypeError, ValueError):
        # Left to itself, logging would report this by printing every value.
        return template


def _summary(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, Unavailable | Misconfigured):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        return f"{name}: errno {error.errno}"
    if type(error).__module__.partition(".")[0] in ("psycopg", "sqlite3") and _is_operational(error):
        # These are about the connection or the server. Any detail of the statement is on later lines.
        return f"{name}: {next(iter(str(error).splitlines()), '')}"
    return name


def _is_operational(error: BaseException) -> bool:
    return any(kind.__name__ == "OperationalError" for kind in type(error).__mro__)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(_LONGEST_CHAIN):
        if error is None:
            return
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _stack(error: BaseException) -> list[str]:
    frames = traceback.walk_tb(error.__traceback__)
    return [f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}:{line}" for frame, line in frames]
