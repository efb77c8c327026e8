"""Parting LangChain's prompt into the question, which may be reworded, and the rest, which must be identical."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

# These describe how an earlier reply was made. They differ from one run to the next, and no model reads them.
_BOOKKEEPING = ("response_metadata", "usage_metadata")


@dataclass(frozen=True, slots=True)
class Prompt:
    question: str
    # A digest, so that a long history or an image does not travel with each lookup.
    rest: str
    may_be_reworded: bool


def read_prompt(prompt: str, question_after: str | None) -> Prompt:
    messages = _messages(prompt)
    if messages is None:
        # A completion model's prompt is its template and its question in one text, unless a marker parts them.
        before, question = _part(prompt, question_after)
        return Prompt(question, digest(before), may_be_reworded=bool(before))
    asked = next((message for message in reversed(messages) if message.get("type") == "human"), None)
    text = _take_text(asked) if asked else ""
    if not text.strip():
        return Prompt("(no question)", digest(prompt), may_be_reworded=False)
    before, question = _part(text, question_after)
    # What follows the question, such as a tool's result, was made for its very words.
    return Prompt(question, digest(messages, before), may_be_reworded=asked is messages[-1])


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _part(text: str, marker: str | None) -> tuple[str, str]:
    before, found, question = text.rpartition(marker) if marker else ("", "", text)
    return (before + found, question) if question.strip() else ("", text)


def _messages(prompt: str) -> list[dict[str, Any]] | None:
    """A chat model's prompt is the JSON of its messages."""
    try:
        return [
            {name: value for name, value in message["kwargs"].items() if name not in _BOOKKEEPING}
            for message in json.loads(prompt)
        ] or None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _take_text(message: dict[str, Any]) -> str:
    """Leaves in the message all that is not text, such as images."""
    content = message.get("content", "")
    blocks = [
        {"type": "text", "text": block} if isinstance(block, str) else block
        for block in (content if isinstance(content, list) else [content])
    ]
    text = "\n".join(block.pop("text", "") for block in blocks if block.get("type") == "text")
    message["content"] = blocks
    return text
