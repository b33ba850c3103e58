"""A pipeline's Asset events, from what is owed to what Airflow is known to have."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import uuid4

import sqlalchemy as sa

from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.notices import (
    CARRIED,
    LOGS,
    carried_notices,
    notice_of,
    owed_notices,
)
from airflow_provider_nilus.catalog.tables.events import events
from airflow_provider_nilus.catalog.tables.inventory import Change
from airflow_provider_nilus.catalog.tables.runs import pipelines
from airflow_provider_nilus.model.batches import BATCH_ROWS, batches
from airflow_provider_nilus.model.events import Carrier, Event, Notice, Topic

_BREAKING = Change.DROPPED.value, Change.RENAMED.value, Change.RETYPED.value


@dataclass(frozen=True)
class Outbox:
    catalog: Catalog  # for no one service, so that all its writers take the same lock
    pipeline: str

    def unconfirmed(self, topic: Topic) -> list[Event]:
        query = sa.select(events).where(
            events.c.pipeline_id == self._pipeline_id,
            events.c.topic == topic.value,
            events.c.emitted_at.is_(None),
        )
        with self.catalog.read() as connection:
            return [
                Event(r.id, r.key, topic, Carrier(r.dag_id, r.task_id, r.run_id), r.handed_at)
                for r in connection.execute(query.order_by(events.c.id))
            ]

    def confirm(self, event: Event, emitted_at: datetime) -> None:
        with self.catalog.write() as connection:
            update = events.update().filter_by(key=event.key)
            connection.execute(update.values(emitted_at=emitted_at))

    def discard(self, event: Event) -> None:
        with self.catalog.write() as connection:
            connection.execute(events.delete().filter_by(key=event.key))

    def take_over(self, event: Event, carrier: Carrier) -> bool:
        """False if another task was quicker."""
        same = events.update().filter_by(key=event.key, handed_at=event.handed_at, emitted_at=None)
        with self.catalog.write() as connection:
            taken = same.values(**carrier._asdict(), handed_at=datetime.now(UTC))
            return bool(connection.execute(taken).rowcount)

    def gather(self, topic: Topic, carrier: Carrier) -> Event | None:
        """A new event of all that is owed. Nothing is added to it later, so its id can be kept."""
        owed = owed_notices(topic)
        ours = sa.select(owed.c.change_id).where(owed.c.pipeline_id == self._pipeline_id)
        with self.catalog.read() as connection:
            change_ids = connection.scalars(ours).all()
        event, carried, log = None, CARRIED[topic], LOGS[topic]
        is_taken = sa.exists().where(
            carried.c.change_id == log.c.id, carried.c.pipeline_id == self._pipeline_id
        )
        for batch in batches(change_ids):
            free = sa.select(log.c.id).where(log.c.id.in_(batch), ~is_taken)
            with self.catalog.write() as connection:
                if connection.scalar(free.limit(1)) is None:
                    continue
                event = event or self._begin(connection, topic, carrier)
                rows = free.add_columns(self._pipeline_id, sa.literal(event.id))
                connection.execute(carried.insert().from_select(list(carried.c), rows))
        return event

    def notices(self, event: Event) -> Iterator[Notice]:
        """Those that can break a reader come first, since an event holds only so many."""
        carried = carried_notices(event.topic)
        query = sa.select(carried).where(carried.c.event_id == event.id)
        query = query.order_by(carried.c.change.not_in(_BREAKING), carried.c.change_id)
        with self.catalog.read() as connection:
            yield from map(
                notice_of, connection.execute(query.execution_options(yield_per=BATCH_ROWS))
            )

    def _begin(self, connection: sa.Connection, topic: Topic, carrier: Carrier) -> Event:
        key, now = uuid4().hex, datetime.now(UTC)
        new = events.insert().values(
            key=key, pipeline_id=self._pipeline_id, topic=topic.value, handed_at=now
        )
        new = new.values(carrier._asdict())
        row_id = connection.execute(new.returning(events.c.id)).scalar_one()
        return Event(row_id, key, topic, carrier, now)

    @property
    def _pipeline_id(self) -> sa.ScalarSelect[int]:
        return sa.select(pipelines.c.id).filter_by(name=self.pipeline).scalar_subquery()
