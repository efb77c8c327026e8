"""Gemini's generateContent. Its members come in camel case or in snake case, even within one body."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

from answercache.providers import sse
from answercache.providers.formats.base import Answer, Format, Json, Stream, count, dig, objects, replay_id, without
from answercache.providers.prices import Tokens

_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    500: "INTERNAL",
    502: "UNAVAILABLE",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


@cache
def spellings(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(spelling for name in names for spelling in (name, to_snake(name))))


def member(value: Any, name: str) -> Any:
    return next((found for spelling in spellings(name) if (found := dig(value, spelling)) is not None), None)


class GenerateContentStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._top: Json = {}
        self._candidate: Json = {}
        self._parts: list[Json] = []

    def add(self, event: Json) -> None:
        self._top |= event
        for candidate in event.get("candidates") or ():
            self._candidate |= candidate
            self._parts += dig(candidate, "content", "parts") or ()
        self.has_output = bool(self._parts)

    def close(self) -> None:
        self.ended = "finishReason" in self._candidate

    def reply(self) -> Json:
        return self._top | {"candidates": [self._candidate | {"content": {"parts": self._parts}}]}


class GenerateContent(Format):
    turns_field = "contents"
    parts_field = "parts"
    text_type = None
    ignored = frozenset(spellings("labels", "serviceTier", "store", "cacheControl"))
    stream = GenerateContentStream

    def instructions(self, request: Json) -> Any:
        instruction = member(request, "systemInstruction")
        return instruction.get("parts") if isinstance(instruction, dict) else instruction

    def turns(self, request: Json) -> list[Json]:
        return objects(_listed(request.get("contents")), "request.contents")

    def role(self, turn: Json) -> str | None:
        return "assistant" if turn.get("role") == "model" else turn.get("role") or "user"

    def parts(self, content: Any) -> list[Json]:
        return super().parts(_listed(content))

    def model_of(self, reply: Json) -> Any:
        return member(reply, "modelVersion")

    def uncacheable(self, request: Json) -> str | None:
        config = member(request, "generationConfig")
        if member(config, "candidateCount") not in (None, 1):
            return "candidateCount"
        if str(member(config, "responseModalities") or ["TEXT"]).upper() != "['TEXT']":
            return "responseModalities"
        if member(config, "responseLogprobs"):
            return "responseLogprobs"
        tools = objects(_listed(request.get("tools") or []), "tools")
        if any(without(tool, *spellings("functionDeclarations")) for tool in tools):
            return "tools"
        return "continuationToken" if member(request, "continuationToken") else None

    def tokens(self, reply: Json) -> Tokens | None:
        given = member(reply, "usageMetadata")
        if member(given, "promptTokenCount") is None:
            return None
        usage = {to_camel(name) if "_" in name else name: value for name, value in given.items()}
        return Tokens(
            input=count(usage, "promptTokenCount") + count(usage, "toolUsePromptTokenCount"),
            output=count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount"),
            cache_read=count(usage, "cachedContentTokenCount"),
        )

    def answer(self, reply: Json) -> Answer | None:
        match reply.get("candidates"):
            case [{"finishReason": "STOP", "content": {"parts": list(parts)}}]:
                spoken = [without(part, "thoughtSignature") for part in parts if not part.get("thought")]
                plain = all(part.keys() <= {"text", "thought"} for part in spoken)
                if plain and not dig(reply, "promptFeedback", "blockReason"):
                    text = "".join(part.get("text", "") for part in spoken)
                    return Answer(model=reply.get("modelVersion", ""), texts=[text])
        return None

    def replay(self, answer: Answer, request: Json, now: float) -> Json:
        content = {"role": "model", "parts": [self.text_part(text) for text in answer["texts"]]}
        return {
            "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
            "usageMetadata": {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0},
            "modelVersion": answer["model"],
            "responseId": replay_id(""),
        }

    def replay_events(self, reply: Json, request: Json) -> Iterator[bytes]:
        yield sse.event(reply)

    def error(self, status: int, message: str) -> Json:
        return {"error": {"code": status, "message": message, "status": _STATUSES.get(status, "INVALID_ARGUMENT")}}


def _listed(value: Any) -> Any:
    """Google's JSON takes one object in place of a list of one."""
    return [value] if isinstance(value, dict) else value
