"""Responses."""

from collections.abc import Iterator

from answercache.providers import sse
from answercache.providers.formats.base import Answer, Json, Stream, Turn, dig, first_set, objects, replay_id
from answercache.providers.formats.openai import OpenAIFormat, tokens_in
from answercache.providers.prices import Tokens

_STATEFUL = ("previous_response_id", "conversation", "background", "prompt", "context_management")
# A response repeats these members of its request. A replay takes them from the request that it answers.
_ECHOED = (
    *("instructions", "metadata", "user", "safety_identifier", "prompt_cache_key", "store", "text", "reasoning"),
    *("tools", "tool_choice", "parallel_tool_calls", "temperature", "top_p", "max_output_tokens", "truncation"),
)
_DEFAULTS: Json = {"metadata": {}, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}


class ResponsesStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._response: Json = {}

    def add(self, event: Json) -> None:
        kind = event.get("type", "")
        self.has_output |= kind.endswith(".delta")
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            self._response, self.ended = event["response"], True

    def reply(self) -> Json:
        return self._response


class Responses(OpenAIFormat):
    turns_field = "input"
    instructions_field = "instructions"
    text_type = "input_text"
    stream = ResponsesStream

    def turns(self, request: Json) -> list[Json]:
        items = request.get("input")
        if isinstance(items, str):
            return [{"role": "user", "content": items}]
        return [] if items is None else super().turns(request)

    def can_mark(self, turn: Turn, part: Json) -> bool:
        return turn.role in ("system", "developer", "user") and str(part.get("type")).startswith("input_")

    def uncacheable(self, request: Json) -> str | None:
        options = request.get("prompt_cache_options")
        if dig(options, "prewarm") or dig(options, "comparison_response_id"):
            return "prompt_cache_options"
        if any(tool.get("type") not in ("function", "custom") for tool in objects(request.get("tools") or [], "tools")):
            return "tools"
        if any("role" not in item and item.get("type") in (None, "item_reference") for item in self.turns(request)):
            return "item_reference"
        if "logprobs" in str(request.get("include")):
            return "include"
        return first_set(request, *_STATEFUL, "top_logprobs", "moderation")

    def tokens(self, reply: Json) -> Tokens | None:
        return tokens_in(reply, "input_tokens", "output_tokens")

    def answer(self, reply: Json) -> Answer | None:
        if reply.get("status") != "completed":
            return None
        texts, phases = [], []
        for item in reply["output"]:
            if item["type"] == "reasoning":
                continue
            if item["type"] != "message" or item.get("status") not in (None, "completed"):
                return None
            if any(part["type"] != "output_text" or part.get("annotations") for part in item["content"]):
                return None
            texts.append("".join(part["text"] for part in item["content"]))
            phases.append(item.get("phase"))
        return Answer(model=reply.get("model", ""), texts=texts, phases=phases)

    def replay(self, answer: Answer, request: Json, now: float) -> Json:
        output = [
            {"id": replay_id("msg_"), "type": "message", "role": "assistant", "status": "completed"}
            | {"content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}]}
            | ({"phase": phase} if phase else {})
            for text, phase in zip(answer["texts"], answer["phases"], strict=True)
        ]
        return {
            **_DEFAULTS,
            **{name: request[name] for name in _ECHOED if request.get(name) is not None},
            "id": replay_id("resp_"),
            "object": "response",
            "created_at": int(now),
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "model": answer["model"],
            "output": output,
            "usage": {
                "input_tokens": 0,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": 0,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 0,
            },
        }

    def replay_events(self, reply: Json, request: Json) -> Iterator[bytes]:
        for number, (step, members) in enumerate(_steps(reply)):
            yield sse.event({"type": f"response.{step}", "sequence_number": number, **members}, f"response.{step}")

    def error_event(self, status: int, message: str) -> bytes:
        # The flat members are the documented event. The SDK raises only on `error`.
        flat = {"type": "error", "code": "server_error", "message": message, "param": None}
        return sse.event(flat | self.error(status, message), "error")


def _steps(reply: Json) -> Iterator[tuple[str, Json]]:
    begun: Json = {"response": reply | {"status": "in_progress", "output": [], "usage": None}}
    yield "created", begun
    yield "in_progress", begun
    for place, item in enumerate(reply["output"]):
        (part,) = item["content"]
        at = {"item_id": item["id"], "output_index": place, "content_index": 0}
        yield "output_item.added", {"output_index": place, "item": item | {"status": "in_progress", "content": []}}
        yield "content_part.added", at | {"part": part | {"text": ""}}
        yield "output_text.delta", at | {"delta": part["text"], "logprobs": []}
        yield "output_text.done", at | {"text": part["text"], "logprobs": []}
        yield "content_part.done", at | {"part": part}
        yield "output_item.done", {"output_index": place, "item": item}
    yield "completed", {"response": reply}
