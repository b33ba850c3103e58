"""The record of what the receiver has of one source, and the right to add to it."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import Query, T, select_in, upsert
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.deleting import delete_rows
from airflow_provider_nilus.catalog.tables.publishing import publications, published_events
from airflow_provider_nilus.model.batches import BATCH_ROWS
from airflow_provider_nilus.model.errors import PassingError

LEASE = timedelta(seconds=90)  # shorter than a task's delay before a retry


class Entry(NamedTuple):
    """See the table `published_events`."""

    subject: str
    kind: str
    namespace: str
    name: str
    table_id: int | None
    dag_id: str | None
    facets: list[str]
    digest: str | None = None
    basis: str | None = None
    error: str | None = None


class Ledger:
    """Only its holder sends, so that an older event never overtakes a newer one."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._holder = secrets.token_hex(8)
        self._source = publications.c.service_id == catalog.service_id
        self._ours = published_events.c.service_id == catalog.service_id
        self._entries = sa.select(*published_events.c[Entry._fields])

    def take(self) -> bool:
        """If another holds it, that one is asked to look at the catalog once more."""
        with self._catalog.write() as connection:
            until = connection.scalar(sa.select(publications.c.held_until).where(self._source))
            is_free = until is None or until < datetime.now(UTC)
            row = {"service_id": self._catalog.service_id, "asked_again": not is_free}
            held = {"holder": self._holder, "held_until": datetime.now(UTC) + LEASE}
            upsert(connection, publications, [row | held if is_free else row], ["service_id"])
        return is_free

    def renew(self) -> None:
        with self._catalog.write() as connection:
            self._hold(connection)

    def release(self, error: str | None, *, unless_asked: bool = False) -> bool:
        """Note the outcome. False if it is kept, since another stage has brought news."""
        now = datetime.now(UTC)
        with self._catalog.write() as connection:
            asked = connection.scalar(sa.select(publications.c.asked_again).where(self._source))
            if asked and unless_asked:
                self._hold(connection, asked_again=False)
                return False
            outcome = {"error": error} | ({} if error else {"caught_up_at": now})
            freed = publications.update().values(holder=None, held_until=None, tried_at=now)
            connection.execute(freed.values(outcome).filter_by(holder=self._holder))
        return True

    def address_to(self, receiver: str) -> None:
        """Another receiver has nothing yet."""
        with self._catalog.read() as connection:
            before = connection.scalar(sa.select(publications.c.receiver).where(self._source))
        if before != receiver:
            delete_rows(self._catalog, published_events, self._ours)
            with self._catalog.write() as connection:
                self._hold(connection, receiver=receiver, caught_up_at=None)

    def by_subject(self, subjects: Iterable[str]) -> dict[str, Entry]:
        found = self._find(self._entries.where(self._ours), published_events.c.subject, subjects)
        return {entry.subject: entry for entry in found}

    def of_tables(self, table_ids: Iterable[int]) -> list[Entry]:
        return self._find(self._entries, published_events.c.table_id, table_ids)

    def others(self, subjects: Collection[str]) -> Iterator[Mapping[str, Entry]]:
        """The entries that are not among these, in batches."""
        subject = published_events.c.subject
        query = sa.select(subject).where(self._ours).order_by(subject).limit(BATCH_ROWS)
        page: Sequence[str] = [""]
        while page:
            with self._catalog.read() as connection:
                page = connection.scalars(query.where(subject > page[-1])).all()
            yield self.by_subject(key for key in page if key not in subjects)

    def record(self, entries: Sequence[Entry], forgotten: Collection[str] = ()) -> None:
        if not entries and not forgotten:
            return
        rows = [{"service_id": self._catalog.service_id, **entry._asdict()} for entry in entries]
        gone = published_events.delete().where(published_events.c.subject.in_(forgotten))
        with self._catalog.write() as connection:
            self._hold(connection)
            upsert(connection, published_events, rows, ["service_id", "subject"])
            connection.execute(gone.where(self._ours))

    def _find(self, query: Query, key: sa.ColumnElement[T], values: Iterable[T]) -> list[Entry]:
        with self._catalog.read() as connection:
            return [Entry(*row) for row in select_in(connection, query, key, values)]

    def _hold(self, connection: sa.Connection, **values: object) -> None:
        kept = publications.update().values(held_until=datetime.now(UTC) + LEASE, **values)
        if not connection.execute(kept.filter_by(holder=self._holder)).rowcount:
            raise PassingError("another stage took over while this one was paused")
