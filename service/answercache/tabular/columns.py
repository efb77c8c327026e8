"""The columns that a command wants, and finding them among a file's names."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from answercache.contract.errors import Invalid
from answercache.tabular.row import Row, fault_at, is_blank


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

    def __str__(self) -> str:
        first, *others = self.spellings
        return f"{first} (or {', '.join(others)})" if others else first


def as_named(columns: Sequence[Column], names: Mapping[str, str | None]) -> list[Column]:
    known = [column.name for column in columns]
    if unknown := [name for name in names if name not in known]:
        raise Invalid(f"there is no {unknown[0]!r} column to name: choose from {', '.join(known)}")
    return [replace(column, given=names.get(column.name)) for column in columns]


def locate(header: Sequence[str], columns: Sequence[Column], line: int) -> dict[int, str]:
    """Which column each place holds. A column's own name beats its aliases, but no alias beats another."""
    places: dict[int, str] = {}
    for column in sorted(columns, key=lambda column: not column.given):
        free = [place for place in range(len(header)) if place not in places]
        for spellings in (column.spellings[:1], column.spellings[1:]):
            folded = set(map(fold, spellings))
            found = [place for place in free if fold(header[place]) in folded]
            if len(found) > 1:
                rivals = " and ".join(repr(header[place]) for place in found)
                raise fault_at(line, f"{rivals} could each be {column.name}: say which, or rename one")
            if found:
                places[found[0]] = column.name
                break
    return places


def row_of(line: int, header: Sequence[str], cells: Collection[Any], places: dict[int, str], *, from_json: bool) -> Row:
    row = Row(line, {}, {}, from_json)
    for place, (name, cell) in enumerate(zip(header, cells, strict=False)):
        if is_blank(cell):
            continue
        if place in places:
            row.values[places[place]] = cell
        else:
            row.others[name.strip()] = cell
    return row


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
