import pytest

from answercache.client import send_corpus_event, sign_corpus_event
from answercache.contract.errors import Invalid, Misconfigured, Unauthenticated
from tests.support.driver import ANSWER, QUESTION
from tests.support.server import WEBHOOK_SECRET

OTHER_SECRET = "whsec_YW5vdGhlci1zZWNyZXQtZm9yLXRoZS10ZXN0cw=="


def updated(key, **data):
    return {"type": "document.updated", "data": {"namespace": key["namespace"], "sources": ["規程"], **data}}


def test_a_sent_event_removes_the_entries_and_a_retry_changes_nothing(client, service, key):
    client.store(key, QUESTION, ANSWER, sources=["規程"])
    with pytest.raises(Unauthenticated):
        send_corpus_event(OTHER_SECRET, updated(key), url=service.url)
    assert client.lookup(key, QUESTION).outcome == "hit"

    first, again = (
        send_corpus_event(WEBHOOK_SECRET, updated(key), event_id=key["namespace"], url=service.url) for _ in range(2)
    )
    assert (first.invalidated, again) == (1, first)
    assert client.lookup(key, QUESTION).outcome == "miss"


def test_any_http_library_can_send_an_event_signed_during_a_rotation(service, key):
    body, headers = sign_corpus_event(f"{OTHER_SECRET} {WEBHOOK_SECRET}", updated(key))
    assert service.http.post("/v1/webhooks/corpus", content=body, headers=headers).status_code == 200
    assert service.http.post("/v1/webhooks/corpus", content=body + b" ", headers=headers).status_code == 401


def test_mistakes_are_caught_before_anything_is_sent(key):
    with pytest.raises(Invalid, match=r"data\.tenants"):
        send_corpus_event(WEBHOOK_SECRET, updated(key, tenants="acme"), url="not used")
    with pytest.raises(Invalid, match="event_id"):
        sign_corpus_event(WEBHOOK_SECRET, updated(key), event_id="更新")
    for secret in ("", "whsec_", "plain-text", "whsec_a"):
        with pytest.raises(Misconfigured, match="whsec_"):
            sign_corpus_event(secret, updated(key))
