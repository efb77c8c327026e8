"""LangChain's generations as plain JSON. Nothing that is read back from the cache can name a class to build."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, Generation
from pydantic_core import to_jsonable_python

from answercache.client.results import Generated
from answercache.contract.lookup import Hit
from answercache.contract.store import Usage

_FINISH_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_FINISHED = {"stop", "end_turn", "stop_sequence", "complete", "completed", "eos", "eos_token"}
_CALLS_AND_REFUSALS = ("tool_calls", "function_call", "refusal")
# They belong to the first caller's request.
_NOT_SHARED = ("id", "headers")


def to_generated(generations: Sequence[Generation]) -> Generated[Any]:
    if not generations or not all(map(_is_finished_answer, generations)):
        return Generated(None, store=False)
    # What cannot become JSON stays as it is, and the client then logs why the answer was not stored.
    answer: Any = [_plain(generation) for generation in generations]
    with suppress(ValueError):
        answer = to_jsonable_python(answer)
    return Generated(answer, usage=_usage(generations[0]))


def from_hit(hit: Hit) -> list[Generation]:
    """New objects each time, since LangChain changes them."""
    about = {"reason": str(hit.reason), "decision_id": hit.decision_id, "entry_id": hit.provenance.entry_id}
    generations: list[Generation] = []
    for stored in hit.answer:
        if "message" in stored:
            message = AIMessage(**stored["message"])
            message.response_metadata["answercache"] = about
            generations.append(ChatGeneration(message=message, generation_info=stored["info"]))
        else:
            generations.append(Generation(text=stored["text"], generation_info=stored["info"] | {"answercache": about}))
    return generations


def _is_finished_answer(generation: Generation) -> bool:
    """A tool call is an action, and a reply that was cut short or refused is no answer."""
    details = dict(generation.generation_info or {})
    if isinstance(generation, ChatGeneration):
        message = generation.message
        if not isinstance(message, AIMessage) or message.tool_calls or message.invalid_tool_calls:
            return False
        if any(message.additional_kwargs.get(name) for name in _CALLS_AND_REFUSALS):
            return False
        if any(isinstance(block, dict) and block.get("type") == "refusal" for block in message.content):
            return False
        details |= message.response_metadata
    endings = {str(details[name]).lower() for name in _FINISH_FIELDS if details.get(name)}
    return endings <= _FINISHED and bool(generation.text.strip())


def _plain(generation: Generation) -> dict[str, Any]:
    info = _shared(generation.generation_info or {})
    if not isinstance(generation, ChatGeneration):
        return {"text": generation.text, "info": info}
    message = generation.message.model_dump(include={"content", "name", "additional_kwargs", "usage_metadata"})
    return {"message": message | {"response_metadata": _shared(generation.message.response_metadata)}, "info": info}


def _shared(details: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in details.items() if name not in _NOT_SHARED}


def _usage(generation: Generation) -> Usage | None:
    counts = getattr(getattr(generation, "message", None), "usage_metadata", None)
    return Usage(input_tokens=counts["input_tokens"], output_tokens=counts["output_tokens"]) if counts else None
