"""Invalidation events, their fences, and the entries that they reach."""

from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, func, select, union, update

from answercache.storage.criteria import Criteria
from answercache.storage.prepared import Prepared, whole_row_insert
from answercache.storage.tables import IS_LIVE, entries, events, fences


class EventRow(NamedTuple):
    namespace: str
    id: str
    delivery: str
    event_id: str
    sender: str
    request: str
    criteria: str
    tenant: str | None
    reason: str | None
    namespace_known: bool
    invalidated: int
    created_at: float
    finished_at: float | None


class Fence(NamedTuple):
    namespace: str
    event: str
    position: int
    created_at: float
    settles: bool
    criteria: str


_ADD_EVENT = whole_row_insert(events)
_ADD_FENCE = whole_row_insert(fences)
_BY_DELIVERY = Prepared(select(events).where(events.c.delivery == bindparam("delivery")))
_UNFINISHED = Prepared(select(events).where(events.c.finished_at.is_(None), events.c.created_at <= bindparam("before")))
_THIS_EVENT = and_(events.c.namespace == bindparam("within"), events.c.id == bindparam("event"))
_COUNT = Prepared(update(events).where(_THIS_EVENT).values(invalidated=events.c.invalidated + bindparam("more")))
_FINISH = Prepared(
    update(events)
    .where(_THIS_EVENT)
    .values(finished_at=func.coalesce(events.c.finished_at, bindparam("now")))
    .returning(events.c.invalidated)
)
_FENCES_OF = Prepared(select(fences).where(fences.c.event == bindparam("event")).order_by(fences.c.namespace))
_in_namespace = select(fences).where(fences.c.namespace == bindparam("namespace"))
_FENCES_SINCE = Prepared(
    union(
        _in_namespace.where(fences.c.position > bindparam("position")),
        _in_namespace.where(fences.c.created_at >= bindparam("time")),
    )
)
_NEWEST_FENCES = Prepared(_in_namespace.order_by(fences.c.position.desc()).limit(bindparam("most")))
_COUNT_SINCE = Prepared(
    select(func.count()).where(fences.c.namespace == bindparam("namespace"), fences.c.created_at >= bindparam("time"))
)


def add(connection: Connection, event: EventRow, its_fences: list[Fence]) -> None:
    _ADD_EVENT.run(connection, **event._asdict())
    add_fences(connection, its_fences)


def add_fences(connection: Connection, new: list[Fence]) -> None:
    _ADD_FENCE.run_each(connection, [fence._asdict() for fence in new])


def by_delivery(connection: Connection, delivery: str) -> EventRow | None:
    row = _BY_DELIVERY.row(connection, delivery=delivery)
    return EventRow._make(row) if row else None


def unfinished(connection: Connection, before: float) -> list[EventRow]:
    return [EventRow._make(row) for row in _UNFINISHED.rows(connection, before=before)]


def count(connection: Connection, event: EventRow, more: int) -> None:
    _COUNT.run(connection, within=event.namespace, event=event.id, more=more)


def finish(connection: Connection, event: EventRow, now: float) -> int:
    """Returns how many entries the event removed, over every attempt."""
    ((invalidated,),) = _FINISH.rows(connection, within=event.namespace, event=event.id, now=now)
    return int(invalidated)


def fences_of(connection: Connection, event: EventRow) -> list[Fence]:
    return [Fence._make(row) for row in _FENCES_OF.rows(connection, event=event.id)]


def fences_since(connection: Connection, namespace: str, position: int, time: float) -> list[Fence]:
    rows = _FENCES_SINCE.rows(connection, namespace=namespace, position=position, time=time)
    return [Fence._make(row) for row in rows]


def newest_fences(connection: Connection, namespace: str, most: int) -> list[Fence]:
    return [Fence._make(row) for row in _NEWEST_FENCES.rows(connection, namespace=namespace, most=most)]


def count_fences_since(connection: Connection, namespace: str, time: float) -> int:
    ((count,),) = _COUNT_SINCE.rows(connection, namespace=namespace, time=time)
    return int(count)


def selected_ids(connection: Connection, fence: Fence, criteria: Criteria, limit: int) -> list[str]:
    """Entries older than the fence that still have text, whether they are live or only kept for review."""
    query = select(entries.c.id).where(
        *criteria.conditions(fence.namespace), entries.c.position < fence.position, entries.c.purged_at.is_(None)
    )
    return list(connection.scalars(query.limit(limit)))


def count_servable(connection: Connection, namespace: str, criteria: Criteria, now: float) -> int:
    query = select(func.count()).where(
        *criteria.conditions(namespace),
        entries.c.purged_at.is_(None),
        IS_LIVE,
        entries.c.expires_at > now,
    )
    return connection.scalar(query) or 0


def senders_id(connection: Connection, fence: Fence) -> str | None:
    event_id: str | None = connection.scalar(select(events.c.event_id).where(events.c.id == fence.event))
    return event_id
