"""One row for each provider prefix, saying whether what was written was ever read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import sub
from typing import Any

from sqlalchemy import Connection, Row, func, select, text, true, tuple_

from answercache.storage.audit_search import IN_PREFIX_LAYER, ids_between
from answercache.storage.listings import Reach
from answercache.storage.prepared import whole_row_upsert
from answercache.storage.tables import audit, prefix_uses


@dataclass(slots=True)
class PrefixUse:
    namespace: str
    prefix: str
    tenant: str | None
    model_ref: str | None
    last_id: str = ""
    was_read: bool = False
    writes: int = 0
    write_tokens: int = 0
    write_cost_usd: float | None = 0
    written_at: float | None = None


_WRITE = whole_row_upsert(prefix_uses, only_if=lambda new: new.last_id > prefix_uses.c.last_id)
_USED_THE_CACHE = (
    IN_PREFIX_LAYER,
    audit.c.prefix.is_not(None),
    (audit.c.cache_read_tokens > 0) | (audit.c.cache_write_tokens > 0),
)
_NAMED_AT_ONCE = 5_000
_SUMS = (
    func.count(),
    *(func.coalesce(func.sum(prefix_uses.c[name]), 0) for name in ("write_tokens", "write_cost_usd")),
)


def reports(
    connection: Connection, reach: Reach, start_id: str, end_id: str | None = None, limit: int | None = None
) -> Sequence[Row[Any]]:
    """The audit records of requests that read or wrote a prefix, oldest first."""
    names = "id decided_at namespace prefix tenant model_ref cache_read_tokens cache_write_tokens detail"
    query = select(*(audit.c[name] for name in names.split()))
    query = query.where(*_USED_THE_CACHE, *ids_between(start_id, end_id), *reach.conditions(audit))
    return connection.execute(query.order_by(audit.c.id).limit(limit)).all()


def uses_of(connection: Connection, namespace: str, prefixes: Sequence[str]) -> list[PrefixUse]:
    here = select(prefix_uses).where(prefix_uses.c.namespace == namespace)
    batches = (prefixes[start : start + _NAMED_AT_ONCE] for start in range(0, len(prefixes), _NAMED_AT_ONCE))
    return [
        PrefixUse(*row) for some in batches for row in connection.execute(here.where(prefix_uses.c.prefix.in_(some)))
    ]


def write(connection: Connection, uses: Collection[PrefixUse]) -> None:
    """A row never goes back to an earlier record, whichever node writes last."""
    names = prefix_uses.columns.keys()
    _WRITE.run_each(connection, [{name: getattr(use, name) for name in names} for use in uses])


def unread(
    connection: Connection, reach: Reach, since: float, until: float, unless_used: tuple[str, str], listed: int
) -> tuple[int, int, float, list[PrefixUse]]:
    """Their count, tokens and cost, and the largest. Those with a report between two ids are left to the caller.

    Those are few, and taking them away afterwards takes half as long as testing every row against them.
    """
    reported = select(audit.c.namespace, audit.c.prefix).where(*_USED_THE_CACHE, *ids_between(*unless_used))
    used = reported.where(*reach.conditions(audit))
    conditions: list[Any] = [
        # Only a tenant's few rows are quicker to find by the index, which SQLite uses if the test is spelt its way.
        text("NOT was_read" if reach.tenants else "was_read = false"),
        prefix_uses.c.written_at >= since,
        prefix_uses.c.written_at < until,
        *reach.conditions(prefix_uses),
    ]
    # One statement, so that both sums see the same rows while the rollup writes them.
    every = select(*_SUMS).where(*conditions).subquery()
    left_out = select(*_SUMS).where(*conditions, tuple_(*prefix_uses.primary_key).in_(used)).subquery()
    differences = select(*map(sub, every.c, left_out.c)).select_from(every.join(left_out, true()))
    count, tokens, cost = connection.execute(differences).one()

    keys = set(map(tuple, connection.execute(used)))
    largest = select(prefix_uses).where(*conditions).order_by(prefix_uses.c.write_tokens.desc())
    rows = connection.execute(largest.limit(listed + len(keys)))
    kept = [PrefixUse(*row) for row in rows if (row.namespace, row.prefix) not in keys]
    return count, int(tokens), max(cost, 0), kept[:listed]
