"""Reads a request log. Only the question is required: the more a log holds, the more can be measured."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from answercache.contract.errors import Invalid
from answercache.contract.key import VERSION_FIELDS, CacheKey, SecurityScope
from answercache.contract.lookup import Question
from answercache.contract.reasons import RiskClass
from answercache.contract.store import Usage
from answercache.contract.values import ModelT, parse
from answercache.evaluation.report.parts import excerpt
from answercache.matching.exact import exact_form
from answercache.providers.prices import Tokens, price_ref
from answercache.tabular import Column, Row, read_rows

SCOPE_FIELDS = tuple(SecurityScope.model_fields)
STRUCTURED_FIELDS = ("output_schema", "params", "context")

_UNSTATED = "default"
_BYTES_PER_TOKEN = 4
_OPTIONAL = {
    "time": ("timestamp", "ts", "created_at", "datetime"),
    "answer": ("response", "completion", "output"),
    "answer_id": (),
    "key": (),
    "namespace": (),
    **dict.fromkeys(VERSION_FIELDS, ()),
    "model_ref": ("model",),
    "security_scope": (),
    **dict.fromkeys(SCOPE_FIELDS, ()),
    "tenant": ("tenant_id",),
    "locale": (),
    **dict.fromkeys(STRUCTURED_FIELDS, ()),
    "risk": (),
    "usage": (),
    "input_tokens": ("prompt_tokens", "usage.input_tokens", "usage.prompt_tokens"),
    "output_tokens": ("completion_tokens", "usage.output_tokens", "usage.completion_tokens"),
    "cost_usd": ("cost", "usage.cost_usd"),
}
COLUMNS = (
    Column("query", ("question", "prompt", "text", "messages")),
    *(Column(name, aliases, required=False) for name, aliases in _OPTIONAL.items()),
)


@dataclass(frozen=True, slots=True)
class LoggedRequest:
    line: int
    time: float | None
    key: CacheKey
    query: str
    risk: list[RiskClass] | None
    usage: Usage
    # Equal for two requests that have the same answer, however each was worded.
    answer_id: str | None
    answer_digest: str | None
    answer_excerpt: str | None

    @property
    def tokens(self) -> int:
        return (self.usage.input_tokens or 0) + (self.usage.output_tokens or 0)


@dataclass
class Log:
    requests: list[LoggedRequest] = field(default_factory=list)
    estimated_usage: int = 0
    ignored_columns: set[str] = field(default_factory=set)


def read_log(path: Path, names: Mapping[str, str] | None = None, *, prices_at: float) -> Log:
    """In the order of time, or of the file when it has no times."""
    log = Log()
    for row in read_rows(path, COLUMNS, names):
        if isinstance(row.values["query"], list):
            _unfold_chat(row)
        answer = _answer(row)
        query = row.text("query") or ""
        key = _key(row)
        usage, estimated = _usage(row, query, answer, key.model_ref, prices_at)
        request = LoggedRequest(
            line=row.line,
            time=row.time("time"),
            key=key,
            query=query,
            risk=_parse(row, Question, {"key": key, "query": query, "risk": row.names("risk")}).risk,
            usage=usage,
            answer_id=row.text("answer_id"),
            answer_digest=answer and _digest(answer),
            answer_excerpt=answer and excerpt(answer),
        )
        if log.requests and (request.time is None) != (log.requests[0].time is None):
            raise row.fault("some rows have a time and some have none, so their order is unknown")
        log.requests.append(request)
        log.estimated_usage += estimated
        log.ignored_columns.update(row.others)
    log.requests.sort(key=lambda request: request.time or 0)
    return log


def _unfold_chat(row: Row) -> None:
    """The last user message is the question and a reply to it the answer. All before it belongs to the key."""
    match row.values["query"]:
        case [*earlier, {"role": "user", "content": query}]:
            pass
        case [*earlier, {"role": "user", "content": query}, {"role": "assistant", "content": answer}]:
            row.values.setdefault("answer", answer)
        case _:
            raise row.fault("messages must end with a user's message, or with the reply to one")
    match query:
        case [{"text": str(text)}]:
            query = text
    # Anything but one text, such as a picture, can match only itself.
    row.values["query"] = query if isinstance(query, str) else "A message with attachments"
    shaping = [earlier, row.values.get("context"), None if isinstance(query, str) else query]
    if any(shaping):
        row.values["context"] = _digest(json.dumps(shaping, sort_keys=True))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _answer(row: Row) -> str | None:
    answer = row.values.get("answer")
    if isinstance(answer, str):
        return exact_form(row.text("answer") or "")
    return None if answer is None else json.dumps(answer, sort_keys=True)


def _key(row: Row) -> CacheKey:
    """From a `key` object, from columns named as its fields, or from both. An unstated field splits nothing."""
    whole = row.structure("key") or {}
    if not isinstance(whole, dict):
        # A label that stands for the whole key: equal labels share answers.
        whole = {"context": whole}
    flat = {name: row.text(name) for name in ("namespace", *VERSION_FIELDS, "locale")}
    flat |= {name: row.structure(name) for name in (*STRUCTURED_FIELDS, "security_scope")}
    key = {**dict.fromkeys(("namespace", *VERSION_FIELDS), _UNSTATED), **whole, **_stated(flat)}

    scope = key.get("security_scope", {"tenant": _UNSTATED})
    scope = {"tenant": scope.strip()} if isinstance(scope, str) else scope
    if isinstance(scope, dict):
        scope = scope | _stated(
            {name: (Row.names if name == "groups" else Row.text)(row, name) for name in SCOPE_FIELDS}
        )
    try:
        return _shared_key(json.dumps(key | {"security_scope": scope}))
    except Invalid as error:
        raise row.fault(f"key.{error}") from None


@lru_cache(maxsize=4_096)
def _shared_key(text: str) -> CacheKey:
    """Most rows repeat a key, and can hold the same object."""
    return parse(CacheKey, json.loads(text))


def _usage(row: Row, query: str, answer: str | None, model_ref: str, prices_at: float) -> tuple[Usage, bool]:
    """With whether the tokens had to be estimated from the texts."""
    nested = row.structure("usage") or {}
    if not isinstance(nested, dict):
        raise row.fault('usage must be an object, such as {"input_tokens": 900, "output_tokens": 200}')
    members = {
        name: nested[spelling]
        for name in ("input_tokens", "output_tokens", "cost_usd")
        for spelling in (*_OPTIONAL[name], name)
        if nested.get(spelling) is not None
    }
    row = Row(row.line, members | row.values, {}, row.from_json)
    counted = row.count("input_tokens"), row.count("output_tokens")
    tokens = Tokens(
        input=_estimate(query) if counted[0] is None else counted[0],
        output=_estimate(answer or "") if counted[1] is None else counted[1],
    )
    cost = row.number("cost_usd")
    if cost is None and model_ref != _UNSTATED and (listed := price_ref(tokens, model_ref, prices_at)):
        cost = listed.total
    usage = _parse(row, Usage, {"input_tokens": tokens.input, "output_tokens": tokens.output, "cost_usd": cost})
    return usage, None in counted


def _estimate(text: str) -> int:
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def _stated(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _parse(row: Row, model: type[ModelT], fields: Mapping[str, Any]) -> ModelT:
    with row.blamed():
        return parse(model, fields)
