"""What lets the profiler and the classifier skip tables, and take the stalest first."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import select_in, upsert
from airflow_provider_nilus.catalog.tables.visits import visits
from airflow_provider_nilus.model.kinds import Stage

_KEYS = ("table_id", "stage")


class Mark(NamedTuple):
    """All that a reading depends on: the table, and one pipeline's settings for it."""

    signature: str | None  # None: read it again
    pipeline: str
    settings: str


class Visit(NamedTuple):
    visited_at: datetime
    read_at: datetime | None
    signature: str | None
    settings: Mapping[str, str]

    def is_of(self, mark: Mark) -> bool:
        """Whether the table is still as it was read, with whatever settings."""
        return mark.signature is not None and mark.signature == self.signature

    def serves(self, mark: Mark) -> bool:
        """Each pipeline answers to its own last reading, so that two do not undo each other."""
        own = self.settings.get(mark.pipeline)
        return self.is_of(mark) and mark.settings in ([own] if own else self.settings.values())


def last_visits(
    connection: sa.Connection, stage: Stage, table_ids: Iterable[int]
) -> dict[int, Visit]:
    query = sa.select(visits).where(visits.c.stage == stage.value)
    return {
        row.table_id: Visit(row.visited_at, row.read_at, row.signature, row.settings or {})
        for row in select_in(connection, query, visits.c.table_id, table_ids)
    }


def record_visits(
    connection: sa.Connection, stage: Stage, table_ids: Iterable[int], at: datetime
) -> None:
    rows = [{"table_id": key, "stage": stage.value, "visited_at": at} for key in table_ids]
    upsert(connection, visits, rows, _KEYS, unless_older="visited_at")


def record_read(
    connection: sa.Connection, stage: Stage, table_id: int, at: datetime, mark: Mark, *, anew: bool
) -> bool:
    """False, and nothing is written, if a later run has read the table meanwhile.

    Other pipelines' readings of the same rows still count, unless this one starts `anew`.
    """
    last = last_visits(connection, stage, [table_id]).get(table_id)
    if last and last.read_at and last.read_at > at:
        return False
    others = last.settings if last and last.is_of(mark) and not anew else {}
    settings = {**others, mark.pipeline: mark.settings}
    visit = Visit(max(at, last.visited_at) if last else at, at, mark.signature, settings)
    upsert(
        connection, visits, [{"table_id": table_id, "stage": stage.value, **visit._asdict()}], _KEYS
    )
    return True
