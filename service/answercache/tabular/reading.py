"""Opens a file, tells its format by its content, and holds its rows to the required columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from answercache.contract.errors import Invalid
from answercache.tabular.columns import Column, as_named
from answercache.tabular.json_rows import is_comment, json_array, json_lines, json_rows
from answercache.tabular.row import OnFault, Row, is_blank
from answercache.tabular.table_rows import table_rows

# How far down a header may be, under titles and export details.
_HEADER_LINES = 30


def _stop(fault: Invalid) -> None:
    raise fault


def read_rows(
    path: Path, columns: Sequence[Column], names: Mapping[str, str | None] | None = None, on_fault: OnFault = _stop
) -> Iterator[Row]:
    """Streams the rows that are not empty. `names` gives the user's own name for any column.

    The content decides the format, not the file's name. A row that lacks a required column, and a file with no rows,
    raise `Invalid`. With `on_fault`, a fault that spoils only its own row goes there, and reading goes on.
    """
    columns = as_named(columns, names or {})
    row = None
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for row in _rows(file, columns, on_fault):
                if missing := [column for column in columns if column.required and column.name not in row.values]:
                    on_fault(row.fault(f"{missing[0]} is missing or blank"))
                else:
                    yield row
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Invalid(f"{path} is not UTF-8 text: save it as CSV UTF-8 or as JSON Lines") from None
    if row is None:
        raise Invalid(f"{path} has no rows")


def _rows(file: TextIO, columns: Sequence[Column], on_fault: OnFault) -> Iterator[Row]:
    head = list(islice(file, _HEADER_LINES))
    lines = chain(head, file)
    if all(map(is_blank, head)) and len(head) < _HEADER_LINES:
        return iter(())
    first = next((line.strip() for line in head if not is_comment(line)), "")
    if first.startswith("{"):
        return json_rows(json_lines(lines, on_fault), columns, on_fault)
    if re.match(r"\[\s*(\{|\]|$)", first):
        return json_rows(json_array("".join(lines)), columns, on_fault)
    return table_rows(file, head, columns, on_fault)
