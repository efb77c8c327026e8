"""Open connections, lent to one thread at a time.

SQLAlchemy's own pool wraps a connection anew for each loan, which costs as much as a lookup's queries do.
"""

from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from sqlalchemy import Connection, Engine

from answercache.contract.errors import Unavailable

CONNECTION_WAIT_SECONDS = 5
# libpq's PQTRANS_IDLE. Importing psycopg for it would slow every start on SQLite.
_POSTGRES_IDLE = 0


class Pool:
    def __init__(self, engine: Engine, size: int) -> None:
        """`engine` is in autocommit mode, and pools nothing itself."""
        self.engine = engine
        self._idle: list[Connection] = []
        self._places: SimpleQueue[None] = SimpleQueue()
        for _ in range(size):
            self._places.put(None)

    def take(self) -> Connection:
        try:
            self._places.get(timeout=CONNECTION_WAIT_SECONDS)
        except Empty:
            raise Unavailable("the database is too busy") from None
        try:
            while connection := self._last_used():
                if self._is_open(connection):
                    return connection
                _discard(connection)
            return self.engine.connect()
        except BaseException:
            self._places.put(None)
            raise

    def give_back(self, connection: Connection, *, failed: bool) -> None:
        try:
            if not connection.invalidated and self._is_clean(connection, failed):
                self._idle.append(connection)
            else:
                _discard(connection)
        finally:
            self._places.put(None)

    def close(self) -> None:
        while connection := self._last_used():
            _discard(connection)

    def _last_used(self) -> Connection | None:
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _is_clean(self, connection: Connection, failed: bool) -> bool:
        """Whether its next statement would see every commit, such as a revocation or an invalidation."""
        driver: Any = connection.connection.dbapi_connection
        if self.engine.name == "sqlite":
            # A failure may leave a query half read. That keeps its snapshot, and nothing shows that it does.
            return not (failed or driver.in_transaction)
        return bool(driver.pgconn.transaction_status == _POSTGRES_IDLE)

    def _is_open(self, connection: Connection) -> bool:
        """Notices a restarted Postgres without a round trip: the first read takes its goodbye, the second fails."""
        if self.engine.name == "sqlite":
            return True
        driver: Any = connection.connection.dbapi_connection
        try:
            driver.pgconn.consume_input()
            driver.pgconn.consume_input()
        except self.engine.dialect.loaded_dbapi.OperationalError:
            return False
        return True


def _discard(connection: Connection) -> None:
    # Closing alone would first send a rollback, which fails if the server has gone.
    connection.invalidate()
    connection.close()
