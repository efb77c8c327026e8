"""The key: everything besides the question that shaped an answer."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from answercache.contract.values import Json, Name, Names, Request

EVERY_NAMESPACE = "*"
VERSION_FIELDS = ("model_ref", "prompt_version", "tool_version", "policy_version", "corpus_version")

# From widest to narrowest.
Breadth = Literal["tenant", "groups", "principal"]


def _one_namespace(name: str) -> str:
    if name == EVERY_NAMESPACE:
        raise ValueError('"*" stands for every namespace in an invalidation, so it cannot name one')
    return name


def _tenant_alone(scope: Any) -> Any:
    return {"tenant": scope} if isinstance(scope, str) else scope


NamespaceName = Annotated[Name, AfterValidator(_one_namespace)]


class SecurityScope(Request):
    """Who may share an answer: callers whose tenant, principal, groups and ACL version are all equal."""

    tenant: Name
    principal: Name | None = None
    groups: Names | None = None
    acl_version: Name | None = None

    @property
    def breadth(self) -> Breadth:
        return "principal" if self.principal else "groups" if self.groups else "tenant"


class CacheKey(Request):
    """Keys match only when every field is equal."""

    namespace: NamespaceName
    model_ref: Name
    prompt_version: Name
    tool_version: Name
    policy_version: Name
    corpus_version: Name
    security_scope: Annotated[
        SecurityScope, BeforeValidator(_tenant_alone, json_schema_input_type=SecurityScope | Name)
    ]
    locale: Name | None = None
    output_schema: Json = None
    params: Json = None
    context: Json = None

    @property
    def model(self) -> str:
        """`model_ref` without its provider."""
        return self.model_ref.partition(":")[2] or self.model_ref

    def versions(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in VERSION_FIELDS}
