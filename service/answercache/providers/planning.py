"""Rewrites a request so that its shared part is cached, for one scope. No I/O, and the original is left as it is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from answercache.contract.prefix import PlanReason
from answercache.providers.facts import ModelFacts
from answercache.providers.formats.base import Format, Json, Prompt, Turn, dig, first_set, objects, without
from answercache.providers.formats.generate_content import member, spellings
from answercache.providers.retention import Control, Retention
from answercache.providers.shared_part import SharedPart, estimate, shared_part, text_bytes

_MOST_BREAKPOINTS = 4
_SCOPE_TAG = re.compile(r"<!-- cache scope [0-9a-f]+ -->")
_IN_AN_EXPLICIT_CACHE = spellings("systemInstruction", "tools", "toolConfig")


@dataclass(frozen=True, slots=True)
class ExplicitCache:
    # What to create the cache from, and the request that goes with its name.
    content: Json
    remainder: Json


@dataclass
class Planner:
    format: Format
    request: Json
    retention: Retention
    facts: ModelFacts | None
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.prompt: Prompt = self.format.prompt(self.request)
        self.shared: SharedPart = shared_part(self.format, self.prompt)

    @cached_property
    def prefix_tokens(self) -> int:
        """How much a later request could read."""
        shared, control = self.shared, self.retention.control
        if control is Control.EXPLICIT:
            return 0 if shared.varying else shared.instruction_tokens + self._first_turn_tokens()
        if shared.varying is None or self._own_breakpoints:
            return shared.tokens
        return shared.tokens_to_last_end if self._takes_breakpoints else shared.varying.tokens_before

    @cached_property
    def reason(self) -> PlanReason:
        if self.retention.control is Control.NONE:
            return PlanReason.RETENTION_OFF
        if member(self.request, "cachedContent"):
            return PlanReason.OWN_CACHE
        if self.facts is None:
            return PlanReason.UNKNOWN_MODEL
        if self.prefix_tokens >= self.facts.min_prefix_tokens:
            return PlanReason.CACHEABLE
        long_enough = self.shared.tokens >= self.facts.min_prefix_tokens
        return PlanReason.VOLATILE_PREFIX if self.shared.varying and long_enough else PlanReason.BELOW_MINIMUM

    def rewritten(self, cache_key: str, *, scoped: bool) -> Json:
        """Whatever the estimate says, the retention is stated and the scope is kept apart: the provider counts."""
        if self.reason in (PlanReason.RETENTION_OFF, PlanReason.OWN_CACHE):
            return self.request
        tag = f"<!-- cache scope {cache_key} -->" if scoped else None
        match self.retention.control:
            case Control.RETENTION_FIELD:
                return self.request | {"prompt_cache_key": cache_key, "prompt_cache_retention": self.retention.stated}
            case Control.BREAKPOINTS:
                return self._for_openai() | {"prompt_cache_key": cache_key}
            case Control.CACHE_CONTROL:
                return self._for_anthropic(tag)
            case _:
                return self._for_gemini(tag)

    def explicit_cache(self) -> ExplicitCache | None:
        if self.retention.control is not Control.EXPLICIT or self.reason is not PlanReason.CACHEABLE:
            return None
        content = {name: self.request[name] for name in _IN_AN_EXPLICIT_CACHE if self.request.get(name)}
        remainder = without(self.request, *_IN_AN_EXPLICIT_CACHE)
        if self._first_turn_tokens():
            content["contents"], remainder["contents"] = remainder["contents"][:1], remainder["contents"][1:]
        return ExplicitCache(content, remainder)

    def advice(self) -> Iterator[str]:
        if varying := self.shared.varying:
            yield (
                f"The instructions hold {varying.kind} about {varying.tokens_before} tokens into the prompt. If it "
                "varies, nothing from there on is reused: move it to the last message."
            )
        match self.reason:
            case PlanReason.RETENTION_OFF:
                yield "Nothing was added. OpenAI, Azure and Gemini may still cache the prompt on their own terms."
            case PlanReason.UNKNOWN_MODEL:
                yield "This model is not among the provider facts, so the retention is stated without being checked."
            case PlanReason.BELOW_MINIMUM:
                assert self.facts is not None
                yield f"The shared part is under this model's minimum of {self.facts.min_prefix_tokens} tokens."
        yield from self.warnings

    @property
    def _takes_breakpoints(self) -> bool:
        return self.retention.control in (Control.BREAKPOINTS, Control.CACHE_CONTROL) and not self.retention.provisioned

    @cached_property
    def _own_breakpoints(self) -> int:
        marker = self.format.marker
        return sum(bool(part.get(marker or "")) for turn in self.prompt.turns for part in _with_nested(turn.parts))

    def _first_turn_tokens(self) -> int:
        """A document that opens the conversation joins an explicit cache that would be too small without it."""
        too_small = self.facts and self.shared.instruction_tokens < self.facts.min_prefix_tokens
        has_history = self.shared.tokens > self.shared.instruction_tokens
        return estimate(text_bytes(self.prompt.turns[1].parts)) if too_small and has_history else 0

    def _for_openai(self) -> Json:
        request = without(self.request, "prompt_cache_retention")
        given = request.get("prompt_cache_options")
        options = (given if isinstance(given, dict) else {}) | {"ttl": self.retention.stated}
        if self.retention.provisioned:
            self.warnings.append("Provisioned deployments take no breakpoints, so the provider places its own.")
            return request | {"prompt_cache_options": without(options, "mode")}
        if first_set(request, "previous_response_id", "conversation", "prompt"):
            # The shared part is on the provider's side, where only its own breakpoint can reach.
            return request | {"prompt_cache_options": options}

        # In implicit mode every new question is written at a premium, and never read.
        request["prompt_cache_options"] = options | {"mode": "explicit"}
        instructions, *turns = self._marked({"mode": "explicit"}, lambda own: without(own, "ttl"), _MOST_BREAKPOINTS)
        sources = [turn.source for turn in turns]
        if instructions.parts and self.shared.ends:
            self.warnings.append("`instructions` cannot take a breakpoint, so they became a first developer message.")
            del request["instructions"]
            sources.insert(0, {"role": "developer", "content": instructions.parts})
        return request | {self.format.turns_field: sources}

    def _for_anthropic(self, tag: str | None) -> Json:
        request, control = dict(self.request), {"type": "ephemeral", "ttl": self.retention.stated}
        if request.get("cache_control"):
            request["cache_control"] = control
        if request.get("tools"):
            # Tools come before the scope's tag, so a breakpoint on one would make a cache that all scopes share.
            request["tools"] = [without(tool, "cache_control") for tool in objects(request["tools"], "request.tools")]
        room = _MOST_BREAKPOINTS - bool(request.get("cache_control"))
        instructions, *turns = self._marked(control, lambda _: control, room)
        if system := self._tagged(instructions.parts, tag):
            request["system"] = system
        if request.get("tools") and not instructions.parts and self._own_breakpoints + len(self.shared.ends) < room:
            # With no instructions, what every request repeats ends at the tag, or else at the tools.
            (system or request["tools"])[-1]["cache_control"] = control
        return request | {"messages": [turn.source for turn in turns]}

    def _for_gemini(self, tag: str | None) -> Json:
        if tag is None:
            return self.request
        name = next((name for name in spellings("systemInstruction") if self.request.get(name)), "systemInstruction")
        given = self.request.get(name)
        parts = self._tagged(self.prompt.turns[0].parts, tag)
        return self.request | {name: (given if isinstance(given, dict) else {}) | {"parts": parts}}

    def _tagged(self, parts: list[Json], tag: str | None) -> list[Json]:
        """With no cache key to send, only a prefix that begins differently keeps two scopes apart."""
        if tag is None:
            return parts
        own = [part for part in parts if part.get("text") != "" and not _SCOPE_TAG.fullmatch(str(part.get("text")))]
        return [self.format.text_part(tag), *own]

    def _marked(self, marker: Json, restate: Callable[[Json], Json], room: int) -> list[Turn]:
        """The caller's breakpoints stay, with the stated retention. Ours are added as far as there is room."""
        name, turns = self.format.marker, list(self.prompt.turns)
        assert name is not None

        def change(place: int, parts: list[Json]) -> None:
            turn = turns[place]
            turns[place] = Turn(turn.role, parts, turn.source | {self.format.parts_field: parts})

        for place, turn in enumerate(turns):
            if any(part.get(name) for part in _with_nested(turn.parts)):
                change(place, [_restated(part, name, restate) for part in turn.parts])
        unmarked = [(place, index) for place, index in self.shared.ends if not turns[place].parts[index].get(name)]
        for place, index in unmarked[: max(0, room - self._own_breakpoints)]:
            parts = turns[place].parts
            change(place, [*parts[:index], parts[index] | {name: marker}, *parts[index + 1 :]])
        return turns


def _with_nested(parts: list[Any]) -> Iterator[Json]:
    """A tool's result holds parts of its own."""
    for part in parts:
        if isinstance(part, dict):
            yield part
            if isinstance(nested := part.get("content"), list):
                yield from _with_nested(nested)


def _restated(part: Any, name: str, restate: Callable[[Json], Json]) -> Any:
    if isinstance(own := dig(part, name), dict):
        part = part | {name: restate(own)}
    if isinstance(nested := dig(part, "content"), list):
        part = part | {"content": [_restated(inner, name, restate) for inner in nested]}
    return part
