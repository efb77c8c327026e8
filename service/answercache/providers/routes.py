"""The `[routes.*]` tables of the settings: where a provider is, and on what terms its answers are shared."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StrictBool

from answercache.contract.errors import Invalid, Misconfigured
from answercache.contract.key import NamespaceName
from answercache.contract.lookup import Match
from answercache.contract.prefix import Provider
from answercache.contract.values import Name, Names, Request, parse
from answercache.providers.retention import read_retention

_KEY_HEADERS = {"openai": "authorization", "azure": "api-key", "anthropic": "x-api-key", "gemini": "x-goog-api-key"}
_HEADER_SAFE = re.compile(r"[!-~]+")


def _base_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address such as https://api.openai.com")
    if "@" in parts.netloc or "?" in url or "#" in url or not _HEADER_SAFE.fullmatch(url):
        raise ValueError("must have no credentials, query or spaces")
    # The OpenAI SDK's own address ends in the /v1 that each request's path begins with.
    return url.rstrip("/").removesuffix("/v1")


class Route(Request):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")
    provider: Provider
    upstream: Annotated[str, AfterValidator(_base_address)]
    api_key_env: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    namespace: NamespaceName
    policy_version: Name
    corpus_version: Name
    share: Literal["tenant", "principal"]
    match: Match
    retention: Name

    question_after: Name | None = None
    sources: Names | None = None
    replay_stored_responses: StrictBool = False
    share_prefix: StrictBool = False
    timeout_seconds: float = Field(default=600, gt=0)

    deployments: dict[str, Name] = Field(default_factory=dict)
    deployment_type: Name | None = None
    residency: Name | None = None

    def credential(self) -> str:
        value = os.environ.get(self.api_key_env, "").strip()
        if not _HEADER_SAFE.fullmatch(value):
            # The variable's name is not repeated: a common slip is to put the key itself there.
            raise Misconfigured(f"routes.{self.name}.api_key_env names a variable that does not hold an API key")
        return value

    def credential_header(self) -> dict[str, str]:
        scheme = "Bearer " if self.provider == "openai" else ""
        return {_KEY_HEADERS[self.provider]: scheme + self.credential()}

    def outbound_proxy(self) -> str | None:
        """What `HTTPS_PROXY`, `NO_PROXY` and the like say of this upstream."""
        from urllib.request import getproxies, proxy_bypass

        address = urlsplit(self.upstream)
        return None if proxy_bypass(str(address.hostname)) else getproxies().get(address.scheme)


def read_routes(tables: Mapping[str, Mapping[str, Any]]) -> dict[str, Route]:
    routes = {}
    for name, table in tables.items():
        try:
            route = routes[name] = parse(Route, {**table, "name": name})
            read_retention(route.provider, route.retention, route.residency, route.deployment_type)
        except Invalid as error:
            raise Misconfigured(f"bad setting routes.{name}.{error}") from None
    return routes
