"""The reads that a lookup makes."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, bindparam, exists, func, literal_column, select

from answercache.storage.api_keys import FINGERPRINT_IF_KEY_STANDS
from answercache.storage.prepared import Prepared
from answercache.storage.tables import IS_LIVE, contents, entries, namespaces, wrong_matches


class EntryHead(NamedTuple):
    """What a decision needs to know of an entry, besides its text."""

    id: str
    position: int
    risk: str
    detector: str
    created_at: float
    expires_at: float
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    generation_ms: float | None
    hits: int
    earlier_uses: int
    removed_at: float | None
    removed_because: str | None
    event_id: str | None


class Answer(NamedTuple):
    json: str
    sources: str | None


class Snapshot(NamedTuple):
    """One consistent view of all that a lookup starts from."""

    policy: str
    position: int
    last_event: int
    # None for an API key that is unknown or revoked.
    fingerprint: str | None
    newest_sequence: int
    exact: EntryHead | None
    answer: Answer | None


class Candidate(NamedTuple):
    entry: EntryHead
    query: str
    reading: bytes


_ONE: Any = literal_column("1")
_HEAD = [entries.c[name] for name in EntryHead._fields]
_IN_PARTITION = entries.c.partition == bindparam("partition")
_LIVE_IN_PARTITION = and_(_IN_PARTITION, entries.c.removed_at.is_(None))
_SAME_QUESTION = entries.c.question == bindparam("question")
_ITS_CONTENTS = contents.c.entry_id == entries.c.id

_newest_sequence = select(func.max(entries.c.sequence)).where(_LIVE_IN_PARTITION).correlate(None).scalar_subquery()
_newest_position = select(func.max(entries.c.position)).where(_SAME_QUESTION).correlate(None).scalar_subquery()
_NEWEST_OF_QUESTION = and_(_SAME_QUESTION, _IN_PARTITION, entries.c.position == _newest_position)

_NAMESPACE = [namespaces.c.policy, namespaces.c.position, namespaces.c.last_event_position, FINGERPRINT_IF_KEY_STANDS]
_SNAPSHOT = Prepared(
    select(*_NAMESPACE, _newest_sequence, contents.c.answer, contents.c.sources, *_HEAD)
    .select_from(namespaces.outerjoin(entries, _NEWEST_OF_QUESTION).outerjoin(contents, and_(_ITS_CONTENTS, IS_LIVE)))
    .where(namespaces.c.name == bindparam("namespace"))
)
_NEWEST = Prepared(select(*_HEAD).where(_NEWEST_OF_QUESTION))
_CANDIDATE = Prepared(
    select(contents.c.query, contents.c.reading, *_HEAD)
    .select_from(entries.join(contents, _ITS_CONTENTS))
    .where(_LIVE_IN_PARTITION, entries.c.sequence == bindparam("sequence"), entries.c.reader == bindparam("reader"))
)
_reported = exists(_ONE).where(
    wrong_matches.c.namespace == entries.c.namespace, wrong_matches.c.pair == bindparam("pair")
)
_CONFIRM = Prepared(
    select(contents.c.answer, contents.c.sources)
    .select_from(entries.join(contents, _ITS_CONTENTS))
    .where(entries.c.id == bindparam("id"), _IN_PARTITION, IS_LIVE)
    .add_columns(_reported)
)
_INDEX_ROWS = Prepared(
    select(entries.c.sequence, entries.c.wording, entries.c.vector)
    .where(_LIVE_IN_PARTITION, entries.c.sequence > bindparam("after"), entries.c.reader == bindparam("reader"))
    .order_by(entries.c.sequence)
    .limit(bindparam("limit"))
)
_LIVE_SEQUENCES = Prepared(
    select(entries.c.sequence).where(_LIVE_IN_PARTITION, entries.c.expires_at > bindparam("now"))
)


def snapshot(connection: Connection, namespace: str, partition: str, question: str, api_key_id: str) -> Snapshot | None:
    """None when the namespace has not been used yet. `exact` is the question's newest entry, removed or not."""
    row = _SNAPSHOT.row(connection, namespace=namespace, partition=partition, question=question, api_key_id=api_key_id)
    if row is None:
        return None
    policy, position, last_event, fingerprint, newest_sequence, answer, sources, *head = row
    return Snapshot(
        policy,
        position,
        last_event,
        fingerprint,
        newest_sequence or 0,
        EntryHead._make(head) if head[0] else None,
        Answer(answer, sources) if answer else None,
    )


def newest_entry(connection: Connection, partition: str, question: str) -> EntryHead | None:
    row = _NEWEST.row(connection, partition=partition, question=question)
    return EntryHead._make(row) if row else None


def candidate(connection: Connection, partition: str, sequence: int, reader: str) -> Candidate | None:
    row = _CANDIDATE.row(connection, partition=partition, sequence=sequence, reader=reader)
    return Candidate(EntryHead._make(row[2:]), row[0], row[1]) if row else None


def confirm(connection: Connection, partition: str, entry: EntryHead, pair: str) -> tuple[Answer, bool] | None:
    """The answer, if the entry is still there, and whether the pair of questions was reported as a wrong match."""
    row = _CONFIRM.row(connection, partition=partition, id=entry.id, pair=pair)
    return (Answer(row[0], row[1]), bool(row[2])) if row else None


def index_rows(connection: Connection, partition: str, reader: str, after: int, limit: int) -> list[tuple[Any, ...]]:
    """Sequence, wording and vector of the live entries past `after`, in order."""
    return _INDEX_ROWS.rows(connection, partition=partition, reader=reader, after=after, limit=limit)


def live_sequences(connection: Connection, partition: str, now: float) -> list[int]:
    return [sequence for (sequence,) in _LIVE_SEQUENCES.rows(connection, partition=partition, now=now)]
