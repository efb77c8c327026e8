"""`answercache audit`."""

from typing import Annotated

import typer

from answercache.cli.common import AsJson, configured_cache, given, print_json, print_table

Filter = Annotated[str | None, typer.Option()]
Time = Annotated[str | None, typer.Option(help="RFC 3339, such as 2027-01-02T09:00:00Z.")]


def audit(
    decision_id: Annotated[str | None, typer.Argument(help="Show this one record in full.")] = None,
    namespace: Filter = None,
    tenant: Filter = None,
    actor: Filter = None,
    request_id: Filter = None,
    entry_id: Filter = None,
    event_id: Filter = None,
    outcome: Filter = None,
    layer: Filter = None,
    since: Time = None,
    until: Time = None,
    limit: int = 50,
    cursor: Annotated[str | None, typer.Option(help="Where the previous page ended.")] = None,
    as_json: AsJson = False,
) -> None:
    """Read the audit log, newest first."""
    from answercache.cache.records import get_audit, list_audit
    from answercache.contract.access import OPERATOR
    from answercache.contract.records import AuditQuery
    from answercache.contract.values import parse

    who = given(namespace=namespace, tenant=tenant, actor=actor, request_id=request_id)
    what = given(entry_id=entry_id, event_id=event_id, outcome=outcome, layer=layer)
    query = parse(AuditQuery, who | what | given(since=since, until=until, limit=limit, cursor=cursor))
    with configured_cache() as cache:
        if decision_id is not None:
            record = get_audit(cache, OPERATOR, decision_id)
            return print_json(record) if as_json else print_table(["Field", "Value"], given(**dict(record)).items())
        page = list_audit(cache, OPERATOR, query)
    if as_json:
        return print_json(page)
    print_table(
        ["Time", "Namespace", "Outcome", "Reason", "Decision", "Entry"],
        [[it.decided_at, it.namespace, it.outcome, it.reason, it.decision_id, it.entry_id] for it in page.items],
    )
    if page.next:
        print(f"There is more: add --cursor {page.next}")
    return None
