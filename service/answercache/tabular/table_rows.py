"""Rows from CSV or TSV, whatever the separator and wherever the header."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TextIO

from answercache.contract.errors import Invalid
from answercache.contract.values import MAX_BODY_BYTES
from answercache.tabular.columns import Column, fold, locate, row_of
from answercache.tabular.row import OnFault, Row, fault_at, is_blank

_SEPARATORS = ",\t;|"


def table_rows(file: TextIO, head: list[str], columns: Sequence[Column], on_fault: OnFault) -> Iterator[Row]:
    csv.field_size_limit(MAX_BODY_BYTES)
    line, separator, header = _find_header(head, columns)
    places = locate(header, columns, line)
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
            if not all(map(is_blank, cells[len(header) :])):
                too_many = f"has {len(cells)} cells under {len(header)} names: quote cells with {separator!r}"
                on_fault(fault_at(line, too_many))
            elif not all(map(is_blank, cells)) and cells != ["```"]:
                yield row_of(line, header, cells, places, from_json=False)
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise fault_at(line, f"has a stray quote mark, or a cell that is too long ({error})") from None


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
            found = set(map(fold, cells))
            missing = [column for column in needed if found.isdisjoint(map(fold, column.spellings))]
            if not missing:
                return number, separator, cells
            if len(missing) < len(nearest[0]) or (len(nearest[1]) < 2 <= len(cells) and missing == nearest[0]):
                nearest = missing, cells
    missing, cells = nearest
    raise Invalid(
        f"no column is named {'; none '.join(map(str, missing))}."
        f" The file has: {', '.join(repr(cell[:30]) for cell in cells[:20]) or 'no header'}"
    )


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"), [])
    except csv.Error:
        return []
