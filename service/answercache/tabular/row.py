"""One row of a file, and its values as people write them."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from answercache.contract.errors import Invalid
from answercache.contract.values import storable

_YES = frozenset({"1", "true", "t", "yes", "y", "same", "duplicate"})
_NO = frozenset({"0", "false", "f", "no", "n", "different"})
_BETWEEN_NAMES = re.compile(r"[,;|、\r\n]")
_AMBIGUOUS_COMMA = re.compile(r"[1-9]\d{0,2},\d{3}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.])\d{3}(\1\d{3})*")
# Unix seconds do not reach this until the year 5138, and milliseconds passed it in 1973.
_MILLISECONDS_FROM = 1e11
OnFault = Callable[[Invalid], None]


@dataclass(frozen=True, slots=True)
class Row:
    """`values` is by `Column.name`, and `others` by the file's own names. Neither holds blanks or nulls.

    The readers below give None for a blank, and raise `Invalid` naming the line for what they cannot read.
    """

    line: int
    values: dict[str, Any]
    others: dict[str, Any]
    from_json: bool

    def fault(self, detail: str) -> Invalid:
        return fault_at(self.line, detail)

    def text(self, column: str) -> str | None:
        value = self.values.get(column)
        if value is None:
            return None
        if isinstance(value, bool | dict | list):
            raise self._unreadable(column, "text")
        try:
            return storable(str(value)).strip()
        except ValueError as error:
            raise self.fault(f"{column} {error}") from None

    def flag(self, column: str) -> bool | None:
        if (word := self._word(column)) is None:
            return None
        with suppress(ValueError):
            word = f"{float(word.replace(',', '.')):g}"
        if word not in _YES and word not in _NO:
            raise self._unreadable(column, "1 or 0, true or false, yes or no")
        return word in _YES

    def number(self, column: str) -> float | None:
        """A decimal comma is read as one, unless it could as well separate thousands."""
        if (word := self._word(column)) is None:
            return None
        digits = word.replace(" ", "").removeprefix("$")
        if _AMBIGUOUS_COMMA.fullmatch(digits):
            raise self._unreadable(column, "a number with a decimal point and no thousands separator")
        with suppress(ValueError):
            if math.isfinite(number := float(digits.replace(",", "."))):
                return number
        raise self._unreadable(column, "a number")

    def count(self, column: str) -> int | None:
        """A whole number, so a separator before three digits can only mark thousands."""
        word = self._word(column)
        if word is not None and not self.from_json and _THOUSANDS.fullmatch(word):
            return int(re.sub("[,.]", "", word))
        if (number := self.number(column)) is None:
            return None
        if number < 0 or not number.is_integer():
            raise self._unreadable(column, "a whole number, 0 or more")
        return int(number)

    def time(self, column: str) -> float | None:
        """Unix seconds, from ISO 8601 (UTC unless it says otherwise) or from Unix seconds or milliseconds."""
        if (word := self._word(column)) is None:
            return None
        with suppress(ValueError):
            if math.isfinite(number := float(word)):
                return number / 1000 if number >= _MILLISECONDS_FROM else number
        try:
            time = datetime.fromisoformat(word.upper().removesuffix(" UTC"))
        except ValueError:
            raise self._unreadable(column, "a time such as 2026-12-31T09:30:00Z, or Unix seconds") from None
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()

    def structure(self, column: str) -> Any:
        """An object or a list, which a table holds as JSON text. Any other value comes back as it is."""
        value = self.values.get(column)
        if self.from_json or value is None or not value.lstrip().startswith(("{", "[")):
            return value
        return parse_json(value, self.line, f"{column} is not JSON")

    def names(self, column: str) -> Any:
        """A list, which text may also hold as names between commas or the like."""
        value = self.structure(column)
        if not isinstance(value, str):
            return value
        return [name.strip() for name in _BETWEEN_NAMES.split(value) if name.strip()] or None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Adds this row's line to an `Invalid` that is raised inside."""
        try:
            yield
        except Invalid as fault:
            raise self.fault(str(fault)) from None

    def _word(self, column: str) -> str | None:
        value = self.values.get(column)
        return None if value is None else unicodedata.normalize("NFKC", str(value)).strip().casefold()

    def _unreadable(self, column: str, expected: str) -> Invalid:
        return self.fault(f"{column} must be {expected}, not {str(self.values[column])[:40]!r}")


def fault_at(line: int, detail: str) -> Invalid:
    return Invalid(detail, field=f"line {line}")


def parse_json(text: str, line: int, complaint: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise fault_at(line, f"{complaint}: {getattr(error, 'msg', error)}") from None


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
