"""Chat Completions."""

from collections.abc import Iterator

from answercache.providers import sse
from answercache.providers.formats.base import Answer, Json, Stream, Turn, dig, first_set, replay_id, without
from answercache.providers.formats.openai import OpenAIFormat, tokens_in
from answercache.providers.prices import Tokens

# Reasoning is left out of a replay. Anything else beside the text makes a reply unfit to store.
_PLAIN_MEMBERS = ("role", "content", "reasoning", "reasoning_content")


class ChatStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._top: Json = {}
        self._message: Json = {}
        self._texts: list[str] = []
        self._finish_reason: str | None = None

    def add(self, event: Json) -> None:
        self._top |= {name: event[name] for name in ("model", "usage", "service_tier") if event.get(name)}
        for choice in event.get("choices") or ():
            delta = {name: value for name, value in (choice.get("delta") or {}).items() if value}
            self._message |= delta
            self._texts.append(delta.get("content", ""))
            self.has_output |= bool(delta.keys() - {"role"})
            # Azure's content filter can object after the model has stopped.
            if self._finish_reason in (None, "stop"):
                self._finish_reason = choice.get("finish_reason") or self._finish_reason

    def add_done(self) -> None:
        self.ended = True

    def reply(self) -> Json:
        message = self._message | {"content": "".join(self._texts)}
        return self._top | {"choices": [{"message": message, "finish_reason": self._finish_reason}]}


class Chat(OpenAIFormat):
    tool_fields = ("tools", "functions")
    stream = ChatStream

    def can_mark(self, turn: Turn, part: Json) -> bool:
        return turn.role != "function" and part.get("type") in ("text", "image_url", "input_audio", "file")

    def uncacheable(self, request: Json) -> str | None:
        if request.get("n") not in (None, 1):
            return "n"
        if request.get("modalities") not in (None, ["text"]):
            return "modalities"
        return first_set(request, "audio", "web_search_options", "logprobs", "data_sources", "moderation")

    def tokens(self, reply: Json) -> Tokens | None:
        return tokens_in(reply, "prompt_tokens", "completion_tokens")

    def answer(self, reply: Json) -> Answer | None:
        match reply.get("choices"):
            case [{"finish_reason": "stop", "message": {"content": str(text)} as message}]:
                if not any(without(dict(message), *_PLAIN_MEMBERS).values()):
                    return Answer(model=reply.get("model", ""), texts=[text])
        return None

    def replay(self, answer: Answer, request: Json, now: float) -> Json:
        message: Json = {"role": "assistant", "content": answer["texts"][0], "refusal": None, "annotations": []}
        return {
            "id": replay_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(now),
            "model": answer["model"],
            "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }

    def replay_events(self, reply: Json, request: Json) -> Iterator[bytes]:
        chunk = without(reply, "choices", "usage") | {"object": "chat.completion.chunk"}
        text = reply["choices"][0]["message"]["content"]
        for delta, finish in ({"role": "assistant", "content": ""}, None), ({"content": text}, None), ({}, "stop"):
            yield sse.event(chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
        if dig(request, "stream_options", "include_usage"):
            yield sse.event(chunk | {"choices": [], "usage": reply["usage"]})
        yield b"data: [DONE]\n\n"
