"""Server-sent events: writing them, and cutting a byte stream into whole ones without changing a byte."""

import json
import re
from typing import Any

# Written out twice, so that `re` can skip to the first line break.
_BLANK_LINE = re.compile(rb"(?:\r\n?+|\n)(?:\r\n?+|\n)")


def event(data: Any, name: str | None = None) -> bytes:
    # ASCII only: some clients also end a line at U+2028 and U+0085.
    heading = f"event: {name}\n" if name else ""
    return f"{heading}data: {json.dumps(data, separators=(',', ':'))}\n\n".encode()


def data_of(raw_event: bytes) -> bytes | None:
    """None for a comment or a keep-alive. Text that is no field at all counts as data, so that it is not overlooked."""
    lines = [
        line for line in raw_event.splitlines() if line and not line.startswith((b":", b"event:", b"id:", b"retry:"))
    ]
    return b"\n".join(line.removeprefix(b"data:") for line in lines).strip() or None


class Splitter:
    def __init__(self) -> None:
        self._pending = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        searched = max(0, len(self._pending) - 3)
        self._pending += chunk
        ends = [found.end() for found in _BLANK_LINE.finditer(self._pending, searched)]
        events = [bytes(self._pending[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        del self._pending[: ends[-1] if ends else 0]
        return events

    def rest(self) -> list[bytes]:
        """What the stream ended on without a blank line."""
        return [bytes(self._pending)] if self._pending else []
