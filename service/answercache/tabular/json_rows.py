"""Rows from JSON Lines, or from one JSON array."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from answercache.contract.errors import Invalid
from answercache.tabular.columns import Column, locate, row_of
from answercache.tabular.row import OnFault, Row, fault_at, is_blank, parse_json

_NOT_DATA = ("```", "//", "#")


def json_lines(lines: Iterable[str], on_fault: OnFault) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if not is_comment(line):
            try:
                yield number, parse_json(line.rstrip().removesuffix(","), number, "is not one whole JSON object")
            except Invalid as fault:
                on_fault(fault)


def json_array(text: str) -> Iterator[tuple[int, Any]]:
    """The items of one array, each with the line that it starts on."""
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,]*")
    counted, line, end = 0, 1, text.index("[") + 1
    while (gap := between.match(text, end)) and not text.startswith("]", start := gap.end()):
        line, counted = line + text.count("\n", counted, start), start
        try:
            item, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise fault_at(line, f"is not JSON: {error}") from None
        yield line, item


def json_rows(records: Iterable[tuple[int, Any]], columns: Sequence[Column], on_fault: OnFault) -> Iterator[Row]:
    members: tuple[str, ...] | None = None
    places: dict[int, str] = {}
    for line, record in records:
        if not isinstance(record, dict):
            on_fault(fault_at(line, "is not a JSON object"))
            continue
        if members != tuple(record):
            members = tuple(record)
            places = locate(members, columns, line)
        if record:
            yield row_of(line, members, record.values(), places, from_json=True)


def is_comment(line: str) -> bool:
    return is_blank(line) or line.lstrip().startswith(_NOT_DATA)
