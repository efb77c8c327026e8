"""Adding, changing and removing entries. The caller holds the namespace's lock."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, or_, select, update

from answercache.storage.prepared import Prepared, parameters_for, whole_row_insert
from answercache.storage.tables import IS_LIVE, contents, entries, labels, reviews


class Removed(NamedTuple):
    id: str
    tenant: str
    scope: str
    created_at: float
    expires_at: float
    model_ref: str
    prompt_version: str
    tool_version: str
    policy_version: str
    corpus_version: str
    in_review: bool


class Resident(NamedTuple):
    """What an eviction policy sees of a live entry."""

    id: str
    created_at: float
    expires_at: float
    used_at: float
    hits: int
    earlier_uses: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    vector: bytes | None


_THIS_ENTRY = entries.c.id == bindparam("entry")

_ADD_ENTRY = whole_row_insert(entries)
_ADD_CONTENTS = whole_row_insert(contents)
_ADD_LABEL = whole_row_insert(labels)
_COUNT_HITS = Prepared(
    update(entries).where(_THIS_ENTRY).values(hits=entries.c.hits + bindparam("more"), used_at=bindparam("last"))
)
_SAMPLE = Prepared(
    select(*(entries.c[name] for name in Resident._fields))
    .where(
        entries.c.tenant == bindparam("tenant"),
        entries.c.namespace == bindparam("namespace"),
        entries.c.question >= bindparam("start"),
        entries.c.question < bindparam("end"),
        entries.c.purged_at.is_(None),
        IS_LIVE,
    )
    .order_by(entries.c.question)
    .limit(bindparam("limit"))
)
_EXPIRED = Prepared(
    select(entries.c.id)
    .where(
        entries.c.namespace == bindparam("namespace"),
        entries.c.expires_at <= bindparam("now"),
        entries.c.removed_because.is_(None),
    )
    .order_by(entries.c.expires_at)
    .limit(bindparam("limit"))
)
_REREAD_ENTRY = Prepared(
    update(entries)
    .where(_THIS_ENTRY, IS_LIVE)
    .values(parameters_for(["sequence", "reader", "wording", "vector", "risk", "detector"]))
)
_REREAD_CONTENTS = Prepared(
    update(contents).where(contents.c.entry_id == bindparam("entry")).values(reading=bindparam("reading"))
)

# Built once, so that SQLAlchemy compiles them once. A list of ids has no fixed shape for `Prepared`.
_IDS: Any = bindparam("ids", expanding=True)
_THESE_ENTRIES = entries.c.id.in_(_IDS)
_REMOVE = (
    update(entries)
    .where(_THESE_ENTRIES, IS_LIVE)
    .values(removed_at=bindparam("now"), removed_because=bindparam("because"), event_id=bindparam("event"), vector=None)
    .returning(*(entries.c[name] for name in Removed._fields))
)
_PURGE = (
    update(entries).where(_THESE_ENTRIES).values(purged_at=bindparam("now"), wording=None),
    delete(contents).where(contents.c.entry_id.in_(_IDS)),
    delete(labels).where(labels.c.entry_id.in_(_IDS)),
)
_DROP_REVIEWS = delete(reviews).where(or_(reviews.c.cached_entry_id.in_(_IDS), reviews.c.fresh_entry_id.in_(_IDS)))


def add(connection: Connection, entry: Mapping[str, Any], text: Mapping[str, Any], its_labels: Collection[str]) -> None:
    owner = {"namespace": entry["namespace"], "entry_id": entry["id"]}
    _ADD_ENTRY.run(connection, **entry, hits=0, removed_at=None, removed_because=None, event_id=None, purged_at=None)
    _ADD_CONTENTS.run(connection, **owner, **text)
    _ADD_LABEL.run_each(connection, [{**owner, "label": label} for label in its_labels])


def remove(connection: Connection, ids: Sequence[str], because: str, event_id: str | None, now: float) -> list[Removed]:
    """Stops serving those of the entries that are live, and returns them. Their text stays until `purge`."""
    parameters = {"ids": ids, "because": because, "event": event_id, "now": now}
    return [Removed._make(row) for row in connection.execute(_REMOVE, parameters)]


def purge(connection: Connection, ids: Sequence[str], now: float) -> None:
    """Deletes the text of removed entries."""
    for statement in _PURGE:
        connection.execute(statement, {"ids": ids, "now": now})


def drop_reviews(connection: Connection, ids: Sequence[str]) -> None:
    connection.execute(_DROP_REVIEWS, {"ids": ids})


def count_hits(connection: Connection, tally: Mapping[str, tuple[int, float]]) -> None:
    rows = [{"entry": entry, "more": more, "last": last} for entry, (more, last) in tally.items()]
    _COUNT_HITS.run_each(connection, rows)


def sample(connection: Connection, namespace: str, tenant: str, start: str, size: int) -> list[Resident]:
    """A tenant's live entries from `start` on in the order of their question hashes, which is as good as random."""
    rows = _SAMPLE.rows(connection, namespace=namespace, tenant=tenant, start=start, end="g", limit=size)
    if len(rows) < size:
        rows += _SAMPLE.rows(
            connection, namespace=namespace, tenant=tenant, start="", end=start, limit=size - len(rows)
        )
    return [Resident._make(row) for row in rows]


def expired(connection: Connection, namespace: str, now: float, limit: int) -> list[str]:
    return [entry_id for (entry_id,) in _EXPIRED.rows(connection, namespace=namespace, now=now, limit=limit)]


def read_by_other_models(
    connection: Connection, namespace: str, reader: str, detector: str, after: str, limit: int
) -> list[tuple[str, str, str]]:
    """Id, question and recorded risk of live entries that another encoder or detector read."""
    query = (
        select(entries.c.id, contents.c.query, entries.c.risk)
        .join(contents, contents.c.entry_id == entries.c.id)
        .where(entries.c.namespace == namespace, entries.c.id > after, IS_LIVE)
        .where(or_(entries.c.reader != reader, entries.c.detector != detector))
        .order_by(entries.c.id)
        .limit(limit)
    )
    return [(entry_id, text, risk) for entry_id, text, risk in connection.execute(query)]


def reread(connection: Connection, entry_id: str, reading: bytes, **columns: Any) -> None:
    if _REREAD_ENTRY.run(connection, entry=entry_id, **columns).rowcount:
        _REREAD_CONTENTS.run(connection, entry=entry_id, reading=reading)
