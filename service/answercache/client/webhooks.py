"""Telling the cache that the corpus changed. The signature is the credential: a pipeline needs no API key."""

import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from standardwebhooks import Webhook

from answercache.client.replies import read_reply
from answercache.client.routes import PATIENT_SECONDS, service_url, warn_of_unknown_namespace
from answercache.client.transports import BlockingTransport, run_blocking
from answercache.contract.errors import Invalid
from answercache.contract.invalidation import CorpusChange, CorpusEvent, InvalidationResult, signing_keys
from answercache.contract.values import parse

Event = CorpusEvent | Mapping[str, Any]


class SignedEvent(NamedTuple):
    """POST exactly these bytes to /v1/webhooks/corpus, within five minutes."""

    body: bytes
    headers: dict[str, str]


def sign_corpus_event(secret: str, event: Event, *, event_id: str | None = None) -> SignedEvent:
    """`secret` is `whsec_...`, or several with spaces between. A retry keeps its `event_id` and is signed anew."""
    body = _checked(event).model_dump_json(exclude_none=True).encode()
    event_id, now = event_id or f"msg_{uuid.uuid4().hex}", datetime.now(UTC)
    if not (event_id.isascii() and event_id.isprintable()) or event_id != event_id.strip():
        raise Invalid("travels in a header, so it must be printable ASCII with no space at its ends", field="event_id")
    headers = {
        "content-type": "application/json",
        "webhook-id": event_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(key).sign(event_id, now, body) for key in signing_keys(secret)),
    }
    return SignedEvent(body, headers)


def send_corpus_event(
    secret: str, event: Event, *, event_id: str | None = None, url: str | None = None
) -> InvalidationResult:
    """Signs and sends it, and raises unless the service confirms it."""
    event = _checked(event)
    body, headers = sign_corpus_event(secret, event, event_id=event_id)
    transport = BlockingTransport(service_url(url))
    try:
        reply = run_blocking(transport.send("POST", "/v1/webhooks/corpus", body, headers, PATIENT_SECONDS))
    finally:
        run_blocking(transport.close())
    result: InvalidationResult = read_reply(InvalidationResult, *reply)
    warn_of_unknown_namespace(result, event.data.namespace)
    return result


def _checked(event: Event) -> CorpusEvent:
    parsed = parse(CorpusEvent, event)
    # The service ignores other members, so only the sender can catch a misspelt one.
    data = event["data"] if isinstance(event, Mapping) else None
    if isinstance(data, Mapping) and (unknown := sorted(set(data) - set(CorpusChange.model_fields))):
        raise Invalid("is not a member of a corpus event", field=f"data.{unknown[0]}")
    return parsed
