"""Which invalidation events a reader may list."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Table, and_, or_, true

from answercache.storage.listings import Reach


@dataclass(frozen=True, kw_only=True)
class EventReach(Reach):
    """Of the namespace and tenant that were asked for, the events within the reader's confinement, and its own.

    Its own may name "*", or no one tenant, and still reached no further than it may see.
    """

    confinement: Reach
    reader: str

    def conditions(self, table: Table) -> list[ColumnElement[bool]]:
        within = and_(true(), *self.confinement.conditions(table))
        return [*super().conditions(table), or_(within, table.c.sender == self.reader)]
