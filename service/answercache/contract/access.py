"""API keys: who is calling, and what they may reach."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from pydantic import Field

from answercache.contract.errors import Forbidden
from answercache.contract.key import CacheKey, NamespaceName
from answercache.contract.values import MAX_LIST_LENGTH, Name, Reply, Request, SomeNames, Time


class Role(StrEnum):
    LOOKUP = "lookup"
    STORE = "store"
    INVALIDATE = "invalidate"
    AUDIT = "audit"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Caller:
    """An authenticated API key. None for `namespaces` or `tenants` means that it is not confined."""

    id: str
    roles: frozenset[Role] = frozenset(Role)
    namespaces: frozenset[str] | None = None
    tenants: frozenset[str] | None = None
    expires_at: float | None = None

    def require(self, *any_of: Role) -> None:
        if self.roles.isdisjoint(any_of):
            raise Forbidden(f"this API key lacks the {' or '.join(any_of)} role")

    def require_namespace(self, namespace: str, field: str = "namespace") -> None:
        if self.namespaces is not None and namespace not in self.namespaces:
            raise Forbidden("this API key is confined to other namespaces", field=field)

    def require_tenant(self, tenant: str, field: str = "tenant") -> None:
        if self.tenants is not None and tenant not in self.tenants:
            raise Forbidden("this API key is confined to other tenants", field=field)

    def require_key(self, key: CacheKey, role: Role) -> None:
        self.require(role)
        self.require_namespace(key.namespace, "key.namespace")
        self.require_tenant(key.security_scope.tenant, "key.security_scope.tenant")


# Whoever runs a command holds the database and the secret already.
OPERATOR = Caller(id="command-line")


class KeyRequest(Request):
    roles: list[Role] = Field(min_length=1, max_length=20)
    name: Name | None = None
    namespaces: list[NamespaceName] | None = Field(
        default=None, min_length=1, max_length=MAX_LIST_LENGTH, description="Left out: those of the creating key."
    )
    tenants: SomeNames | None = Field(default=None, description="Left out: those of the creating key.")
    expires_at: Time | None = Field(default=None, description="Never later than that of the creating key.")


class ApiKey(Reply):
    id: str
    name: str | None
    roles: list[Role]
    namespaces: list[str] | None
    tenants: list[str] | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class NewApiKey(ApiKey):
    key: str = Field(description="Shown this once: only its hash is kept.")
