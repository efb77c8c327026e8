"""The Python client. Importing it loads no model and nothing of the service."""

from answercache.client.asynchronous import AsyncClient
from answercache.client.blocking import Client
from answercache.client.results import Answer, Attempt, Generated
from answercache.client.webhooks import SignedEvent, send_corpus_event, sign_corpus_event
from answercache.contract.errors import Problem, Unavailable
from answercache.contract.key import CacheKey, SecurityScope
from answercache.contract.lookup import Bypass, Hit, Miss
from answercache.contract.store import Refused, Stored, Usage

__all__ = [
    "Answer",
    "AsyncClient",
    "Attempt",
    "Bypass",
    "CacheKey",
    "Client",
    "Generated",
    "Hit",
    "Miss",
    "Problem",
    "Refused",
    "SecurityScope",
    "SignedEvent",
    "Stored",
    "Unavailable",
    "Usage",
    "send_corpus_event",
    "sign_corpus_event",
]
