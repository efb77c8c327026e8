"""Reads a provider's reply as it passes. Whatever it cannot read is passed on all the same, and is not stored."""

import json
import time

from answercache.providers import sse
from answercache.providers.formats.base import Answer, Format, Json

# What a reply in an unexpected shape raises in a format's adapter.
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class StreamCapture:
    def __init__(self, format_: Format) -> None:
        self.first_output_at: float | None = None
        self._stream = format_.stream()
        self._failed = False

    @property
    def ended(self) -> bool:
        return self._stream.ended

    def add(self, raw_events: list[bytes]) -> int | None:
        """The place of the terminal event, if it is among these."""
        if not self.ended:
            for place, raw_event in enumerate(raw_events):
                self._read(raw_event)
                if self._stream.ended:
                    return place
        return None

    def _read(self, raw_event: bytes) -> None:
        data = sse.data_of(raw_event)
        try:
            if data == b"[DONE]":
                self._stream.add_done()
            elif data:
                event = json.loads(data)
                self._failed |= bool(event.get("error")) or event.get("type") == "error"
                self._stream.add(event)
        except _UNREADABLE:
            self._failed = True
        if self.first_output_at is None and self._stream.has_output:
            self.first_output_at = time.perf_counter()

    def close(self) -> None:
        self._stream.close()

    def reply(self) -> Json | None:
        """None for a stream that was cut short or carried an error."""
        try:
            return self._stream.reply() if self.ended and not self._failed else None
        except _UNREADABLE:
            return None


def parsed_reply(content: bytes) -> Json | None:
    try:
        reply = json.loads(content)
    except _UNREADABLE:
        return None
    return reply if isinstance(reply, dict) else None


def fit_answer(format_: Format, reply: Json) -> Answer | None:
    try:
        answer = None if reply.get("error") else format_.answer(reply)
        return answer if answer and "".join(answer["texts"]).strip() else None
    except _UNREADABLE:
        return None
