"""Creating and deleting Gemini's explicit caches: the only provider caches that can be purged."""

import re
from dataclasses import dataclass
from functools import cache

import httpx2

from answercache.providers.formats.base import Json, count
from answercache.providers.routes import Route

API_VERSION = "v1beta"

_CREATE_SECONDS = 30
_DELETE_SECONDS = 10
_NAME = re.compile(r"cachedContents/[\w-]{1,200}", re.ASCII)


class ProviderFailed(Exception):
    """Its message is safe to show: it holds nothing that the provider sent."""


class ContentRefused(ProviderFailed):
    """Asking again would not help. Most often the content is under the minimum after all."""


@dataclass(frozen=True, slots=True)
class Created:
    name: str
    tokens: int


def create(route: Route, model: str, content: Json, seconds: int) -> Created:
    body = content | {"model": f"models/{model.removeprefix('models/')}", "ttl": f"{seconds}s"}
    response = _call(route, "POST", "cachedContents", _CREATE_SECONDS, body)
    if not response.is_success:
        failure = ContentRefused if response.status_code == 400 else ProviderFailed
        raise failure(f"the provider answered {response.status_code}")
    try:
        created = response.json()
    except ValueError:
        created = None
    # The name goes into the path of a later request.
    if not (isinstance(created, dict) and _NAME.fullmatch(str(created.get("name")))):
        raise ProviderFailed("the provider's reply named no cache")
    return Created(created["name"], count(created, "usageMetadata", "totalTokenCount"))


def delete(route: Route, name: str) -> None:
    response = _call(route, "DELETE", name, _DELETE_SECONDS)
    # Gemini answers 403 "CachedContent not found" for one that is gone.
    gone = response.status_code == 404 or (response.status_code == 403 and "not found" in response.text)
    if not (response.is_success or gone):
        raise ProviderFailed(f"the provider answered {response.status_code}")


def _call(route: Route, method: str, path: str, seconds: float, body: Json | None = None) -> httpx2.Response:
    url, timeout = f"{route.upstream}/{API_VERSION}/{path}", httpx2.Timeout(seconds).as_dict()
    request = httpx2.Request(method, url, headers=route.credential_header(), json=body, extensions={"timeout": timeout})
    try:
        return _client().send(request)
    except httpx2.HTTPError as error:
        raise ProviderFailed(f"the provider could not be reached ({type(error).__name__})") from None


@cache
def _client() -> httpx2.Client:
    return httpx2.Client()
