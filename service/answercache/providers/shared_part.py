"""Finds the part of a prompt that later requests will repeat. No I/O."""

import json
import re
from dataclasses import dataclass
from typing import Any

from answercache.providers.formats.base import Format, Prompt

# English and Japanese both run at 3.6 to 4.9 UTF-8 bytes a token. Characters would undercount Japanese by half.
_BYTES_PER_TOKEN = 4.25
_NOT_READ_AS_TEXT = {"type", "role", "data", "url", "image_url", "file_data", "signature", "encrypted_content"}

_DATE = r"(?:\d{4}[-/年]\d\d?[-/月]\d\d?日?|[a-z]{3,9} \d\d?, \d{4}|\d\d? [a-z]{3,9} \d{4})"
# Each pattern is tried only on text that holds one of its hints, which is far quicker to rule out.
_VARYING = [
    ("a timestamp", (":",), re.compile(r"[-/月]\d\d?(?:t| |日 ?)\d\d?:\d\d")),
    ("an id", ("-",), re.compile(r"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")),
    (
        "an id",
        ("id:", "id=", "id :", "id ="),
        re.compile(r"(?:request|trace|session|correlation)[ _-]?id ?[:=] ?[\w-]{0,40}\d"),
    ),
    (
        "the date or time",
        ("today", "current ", "timestamp", "now", "現在", "今日", "本日"),
        re.compile(
            r"(?:today|current (?:date|time)|timestamp|now(?<![a-z]now)|現在|今日|本日)"
            rf"[^\d\n.。]{{0,24}}(?:{_DATE}|\d\d?:\d\d|\d{{10}})"
        ),
    ),
]
_AN_EXAMPLE = re.compile(r"(?:e\.g\.|example|such as|format|例)[^\n]{0,60}$")

# A turn's place in the prompt, and a part's place in the turn.
Spot = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Varying:
    kind: str
    tokens_before: int


@dataclass(frozen=True, slots=True)
class SharedPart:
    # The last part of the instructions and of the earlier turns that can take a breakpoint, short of what varies.
    ends: list[Spot]
    tokens_to_last_end: int
    # Up to the last turn, whether or not something in there varies.
    tokens: int
    instruction_tokens: int
    varying: Varying | None


def shared_part(format_: Format, prompt: Prompt) -> SharedPart:
    """The tools, the instructions, and the turns before the one that is being answered."""
    instructions = prompt.instruction_turns
    asked = (place for place in reversed(range(len(prompt.turns))) if prompt.turns[place].role != "assistant")
    shared_turns = prompt.turns[: max(instructions, next(asked))]

    size = instruction_size = len(json.dumps(prompt.tools, ensure_ascii=False).encode(errors="replace")) - len("[]")
    varying: Varying | None = None
    ends: dict[bool, Spot] = {}
    size_at_last_end = size
    for place, turn in enumerate(shared_turns):
        instructing = place < instructions
        size += text_bytes({name: value for name, value in turn.source.items() if name != format_.parts_field})
        for index, part in enumerate(turn.parts):
            # An earlier turn's timestamp is the same in every later request, so only instructions are searched.
            if instructing and not varying and (found := _first_varying(format_.text_of(part) or "")):
                varying = Varying(found[1], estimate(size + found[0]))
            size += text_bytes(part)
            if not varying and format_.can_mark(turn, part):
                ends[instructing], size_at_last_end = (place, index), size
        if instructing:
            instruction_size = size
    return SharedPart([*ends.values()], estimate(size_at_last_end), estimate(size), estimate(instruction_size), varying)


def estimate(size: int) -> int:
    return round(size / _BYTES_PER_TOKEN)


def text_bytes(value: Any) -> int:
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode(errors="replace"))
    if isinstance(value, dict):
        return sum(text_bytes(member) for name, member in value.items() if name not in _NOT_READ_AS_TEXT)
    return sum(map(text_bytes, value)) if isinstance(value, list) else 0


def _first_varying(text: str) -> tuple[int, str] | None:
    """How many bytes come before it, and what it is."""
    lowered = text.lower()
    found = [
        (start, kind)
        for kind, hints, pattern in _VARYING
        if any(hint in lowered for hint in hints) and (start := _first_real(pattern, lowered)) is not None
    ]
    if not found:
        return None
    start, kind = min(found)
    return text_bytes(text[:start]), kind


def _first_real(pattern: re.Pattern[str], text: str) -> int | None:
    starts = (found.start() for found in pattern.finditer(text))
    return next((start for start in starts if not _AN_EXAMPLE.search(text, max(0, start - 80), start)), None)
