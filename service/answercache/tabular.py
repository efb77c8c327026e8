"""Reads JSON Lines, CSV and TSV as people save them. Every command that takes a file of rows goes through here."""

import csv
import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from answercache.contract.errors import Invalid
from answercache.contract.values import MAX_BODY_BYTES, storable

# How far down a header may be, under titles and export details.
_HEADER_LINES = 30
_SEPARATORS = ",\t;|"
_NOT_DATA = ("```", "//", "#")
_YES = frozenset({"1", "true", "t", "yes", "y", "same", "duplicate"})
_NO = frozenset({"0", "false", "f", "no", "n", "different"})
_AMBIGUOUS_COMMA = re.compile(r"[1-9]\d{0,2},\d{3}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.])\d{3}(\1\d{3})*")
# Unix seconds do not reach this until the year 5138, and milliseconds passed it in 1973.
_MILLISECONDS_FROM = 1e11


@dataclass(frozen=True, slots=True)
class Column:
    """Names match whatever their case, spacing and punctuation: `Is Duplicate` is `is_duplicate`."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = True
    given: str | None = None

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.given,) if self.given else (self.name, *self.aliases)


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
        return _fault(self.line, detail)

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
        return _parse_json(value, self.line, f"{column} is not JSON")

    def _word(self, column: str) -> str | None:
        value = self.values.get(column)
        return None if value is None else unicodedata.normalize("NFKC", str(value)).strip().casefold()

    def _unreadable(self, column: str, expected: str) -> Invalid:
        return self.fault(f"{column} must be {expected}, not {str(self.values[column])[:40]!r}")


OnFault = Callable[[Invalid], None]


def _stop(fault: Invalid) -> None:
    raise fault


def read_rows(
    path: Path, columns: Sequence[Column], names: Mapping[str, str | None] | None = None, on_fault: OnFault = _stop
) -> Iterator[Row]:
    """Streams the rows that are not empty. `names` gives the user's own name for any column.

    The content decides the format, not the file's name. A row that lacks a required column, and a file with no rows,
    raise `Invalid`. With `on_fault`, a fault that spoils only its own row goes there, and reading goes on.
    """
    columns = _as_named(columns, names or {})
    row = None
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for row in _rows(file, columns, on_fault):
                if missing := [column for column in columns if column.required and column.name not in row.values]:
                    on_fault(row.fault(f"{_either(missing[0])} is missing or blank"))
                else:
                    yield row
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Invalid(f"{path} is not UTF-8 text: save it as CSV UTF-8 or as JSON Lines") from None
    if row is None:
        raise Invalid(f"{path} has no rows")


def _as_named(columns: Sequence[Column], names: Mapping[str, str | None]) -> list[Column]:
    known = [column.name for column in columns]
    if unknown := [name for name in names if name not in known]:
        raise Invalid(f"there is no {unknown[0]!r} column to name: choose from {', '.join(known)}")
    return [replace(column, given=names.get(column.name)) for column in columns]


def _rows(file: TextIO, columns: Sequence[Column], on_fault: OnFault) -> Iterator[Row]:
    head = list(islice(file, _HEADER_LINES))
    lines = chain(head, file)
    if all(map(_is_blank, head)) and len(head) < _HEADER_LINES:
        return iter(())
    first = next((line.strip() for line in head if not _is_comment(line)), "")
    if first.startswith("{"):
        return _json_rows(_json_lines(lines, on_fault), columns, on_fault)
    if re.match(r"\[\s*(\{|\]|$)", first):
        return _json_rows(_json_array("".join(lines)), columns, on_fault)
    return _table_rows(file, head, columns, on_fault)


def _json_lines(lines: Iterable[str], on_fault: OnFault) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if not _is_comment(line):
            try:
                yield number, _parse_json(line.rstrip().removesuffix(","), number, "is not one whole JSON object")
            except Invalid as fault:
                on_fault(fault)


def _json_array(text: str) -> Iterator[tuple[int, Any]]:
    """The items of one array, each with the line that it starts on."""
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,]*")
    counted, line, end = 0, 1, text.index("[") + 1
    while (gap := between.match(text, end)) and not text.startswith("]", start := gap.end()):
        line, counted = line + text.count("\n", counted, start), start
        try:
            item, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise _fault(line, f"is not JSON: {error}") from None
        yield line, item


def _json_rows(records: Iterable[tuple[int, Any]], columns: Sequence[Column], on_fault: OnFault) -> Iterator[Row]:
    members: tuple[str, ...] | None = None
    places: dict[int, str] = {}
    for line, record in records:
        if not isinstance(record, dict):
            on_fault(_fault(line, "is not a JSON object"))
            continue
        if members != tuple(record):
            members = tuple(record)
            places = _locate(members, columns, line)
        if record:
            yield _row(line, members, record.values(), places, from_json=True)


def _table_rows(file: TextIO, head: list[str], columns: Sequence[Column], on_fault: OnFault) -> Iterator[Row]:
    csv.field_size_limit(MAX_BODY_BYTES)
    line, separator, header = _find_header(head, columns)
    places = _locate(header, columns, line)
    lines: Iterable[str] = chain(head[line:], file)
    quoted = True
    if separator == "\t" and file.seekable():
        # Spreadsheets quote the cells of a TSV. Data sets mostly do not, and their quote marks are part of the text.
        quoted = _quotes_are_balanced(lines)
        file.seek(0)
        lines = islice(file, line, None)
    reader = csv.reader(
        lines,
        delimiter=separator,
        strict=True,
        skipinitialspace=separator != "\t",
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    header_line, line = line, line + 1
    try:
        for cells in reader:
            if not all(map(_is_blank, cells[len(header) :])):
                too_many = f"has {len(cells)} cells under {len(header)} names: quote cells with {separator!r}"
                on_fault(_fault(line, too_many))
            elif not all(map(_is_blank, cells)) and cells != ["```"]:
                yield _row(line, header, cells, places, from_json=False)
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise _fault(line, f"has a stray quote mark, or a cell that is too long ({error})") from None


def _quotes_are_balanced(lines: Iterable[str]) -> bool:
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True


def _find_header(head: list[str], columns: Sequence[Column]) -> tuple[int, str, list[str]]:
    """The first line that names every required column: its number, its separator and its cells."""
    needed = [column for column in columns if column.required or column.given]
    nearest: tuple[list[Column], list[str]] = (needed, [])
    for number, line in enumerate(head, 1):
        splits = {mark: _split(line, mark) for mark in _SEPARATORS}
        for separator, cells in sorted(splits.items(), key=lambda split: -len(split[1])):
            found = set(map(_fold, cells))
            missing = [column for column in needed if found.isdisjoint(map(_fold, column.spellings))]
            if not missing:
                return number, separator, cells
            if len(missing) < len(nearest[0]) or (len(nearest[1]) < 2 <= len(cells) and missing == nearest[0]):
                nearest = missing, cells
    missing, cells = nearest
    raise Invalid(
        f"no column is named {'; none '.join(map(_either, missing))}."
        f" The file has: {', '.join(repr(cell[:30]) for cell in cells[:20]) or 'no header'}"
    )


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"), [])
    except csv.Error:
        return []


def _locate(header: Sequence[str], columns: Sequence[Column], line: int) -> dict[int, str]:
    """Which column each place holds. A column's own name beats its aliases, but no alias beats another."""
    places: dict[int, str] = {}
    for column in sorted(columns, key=lambda column: not column.given):
        free = [place for place in range(len(header)) if place not in places]
        for spellings in (column.spellings[:1], column.spellings[1:]):
            folded = set(map(_fold, spellings))
            found = [place for place in free if _fold(header[place]) in folded]
            if len(found) > 1:
                rivals = " and ".join(repr(header[place]) for place in found)
                raise _fault(line, f"{rivals} could each be {column.name}: say which, or rename one")
            if found:
                places[found[0]] = column.name
                break
    return places


def _row(line: int, header: Sequence[str], cells: Collection[Any], places: dict[int, str], *, from_json: bool) -> Row:
    row = Row(line, {}, {}, from_json)
    for place, (name, cell) in enumerate(zip(header, cells, strict=False)):
        if _is_blank(cell):
            continue
        if place in places:
            row.values[places[place]] = cell
        else:
            row.others[name.strip()] = cell
    return row


def _parse_json(text: str, line: int, complaint: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _fault(line, f"{complaint}: {getattr(error, 'msg', error)}") from None


@lru_cache(maxsize=1024)
def _fold(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _either(column: Column) -> str:
    first, *others = column.spellings
    return f"{first} (or {', '.join(others)})" if others else first


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _is_comment(line: str) -> bool:
    return _is_blank(line) or line.lstrip().startswith(_NOT_DATA)


def _fault(line: int, detail: str) -> Invalid:
    return Invalid(detail, field=f"line {line}")
