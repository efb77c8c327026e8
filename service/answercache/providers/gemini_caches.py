"""Creating and deleting Gemini's explicit caches: the only provider caches that can be purged."""

import re
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote

import urllib3

from answercache.providers.formats.base import Json, count
from answercache.providers.routes import Route

API_VERSION = "v1beta"

_CREATE_SECONDS = 30
_DELETE_SECONDS = 10
_KEPT_CONNECTIONS = 16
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
    if response.status != 200:
        failure = ContentRefused if response.status == 400 else ProviderFailed
        raise failure(f"the provider answered {response.status}")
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
    gone = response.status == 404 or (response.status == 403 and b"not found" in response.data)
    if not (response.status in (200, 204) or gone):
        raise ProviderFailed(f"the provider answered {response.status}")


def _call(route: Route, method: str, path: str, seconds: float, body: Json | None = None) -> urllib3.BaseHTTPResponse:
    url, headers = f"{route.upstream}/{API_VERSION}/{path}", route.credential_header()
    try:
        connections = _connections(route.outbound_proxy())
        # A redirect would take the credential with it.
        return connections.request(
            method, url, headers=headers, json=body, timeout=seconds, retries=False, redirect=False
        )
    except urllib3.exceptions.HTTPError as error:
        raise ProviderFailed(f"the provider could not be reached ({type(error).__name__})") from None


@cache
def _connections(proxy: str | None) -> urllib3.PoolManager:
    if proxy is None:
        return urllib3.PoolManager(maxsize=_KEPT_CONNECTIONS)
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, maxsize=_KEPT_CONNECTIONS)
