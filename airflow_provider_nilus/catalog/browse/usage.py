"""How one table was used lately."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.lineage_evidence import spells_hidden_table
from airflow_provider_nilus.catalog.browse.observed import wholly_observed
from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Record
from airflow_provider_nilus.catalog.tables.inventory import Level, entities
from airflow_provider_nilus.catalog.usage import popularity, usage_of
from airflow_provider_nilus.model.periods import last_days
from airflow_provider_nilus.model.queries import Window


class Covered(StrEnum):
    WHOLLY = "wholly"
    PARTLY = "partly"  # the counts are lower bounds
    NOT = "not"  # there are no counts


@dataclass(frozen=True)
class UsageDay:
    day: date
    covered: Covered
    reads: int | None = None
    view_reads: int | None = None  # of views that lie over the table
    writes: int | None = None
    users: int | None = None


@dataclass(frozen=True)
class Use:
    """Of one column, or by one user."""

    name: str
    reads: int
    writes: int
    view_reads: int
    last_used_at: datetime


@dataclass(frozen=True)
class Statement:
    text: str | None  # none if it was not stored, or names a table hidden from the viewer
    runs: int
    seconds: float | None
    bytes_scanned: int | None


@dataclass(frozen=True)
class Join:
    column: str
    other_table: TableRef
    other_column: str
    runs: int


@dataclass(frozen=True)
class Popularity:
    """By reads, among the used tables of its schema that the viewer sees."""

    rank: int
    among: int


@dataclass(frozen=True)
class Usage:
    days: list[UsageDay]
    last_used_at: datetime | None
    popularity: Popularity | None
    columns: list[Use]
    users: list[Use] | None  # none without the right to read the DAG's audit log
    queries: list[Statement]
    joins: list[Join]


def table_usage(view: View, table: TableRef, days: int) -> Usage:
    """Over that many UTC days, today included."""
    window = last_days(days)
    found = usage_of(view.connection, table.id, window)
    return Usage(
        _days(view, table, window, found.days),
        max((row.last_used_at for row in found.days), default=None),
        _popularity(view, table, window) if found.days else None,
        _uses(found.columns),
        _uses(found.users) if view.may_audit(table.id) else None,
        _statements(view, table, found.shapes),
        _joins(view, found.joins),
    )


def _uses(rows: Sequence[Record]) -> list[Use]:
    return [Use(*row) for row in rows]


def _days(view: View, table: TableRef, window: Window, used: Sequence[Record]) -> list[UsageDay]:
    whole = wholly_observed(view, table.id, window)
    counts = {row.day: (row.reads, row.view_reads, row.writes, row.users) for row in used}

    def usage_on(day: date) -> UsageDay:
        if day in whole:
            return UsageDay(day, Covered.WHOLLY, *counts.get(day, (0, 0, 0, 0)))
        if day in counts:
            return UsageDay(day, Covered.PARTLY, *counts[day])
        return UsageDay(day, Covered.NOT)

    return [usage_on(day) for day in window.days()]


def _popularity(view: View, table: TableRef, window: Window) -> Popularity | None:
    ranked = popularity(
        view.connection,
        table.service_id,
        window,
        entities.c.level == Level.TABLE.value,
        entities.c.database == table.database,
        entities.c.schema == table.schema,
        view.sees(entities.c.id),
    )
    return next((Popularity(row.rank, len(ranked)) for row in ranked if row.id == table.id), None)


def _statements(view: View, table: TableRef, shapes: Sequence[Record]) -> list[Statement]:
    def shown(text: str | None) -> str | None:
        is_hidden = text and spells_hidden_table(view, text, {table.service_id}, [table.name])
        return None if is_hidden else text

    return [Statement(shown(text), *counts) for _, text, *counts in shapes]


def _joins(view: View, joins: Sequence[Record]) -> list[Join]:
    others = entities.c.id.in_({row.other_table_id for row in joins})
    query = sa.select(*ref_fields()).where(others, view.sees(entities.c.id))
    seen = {row.id: table_ref(row) for row in view.connection.execute(query)}
    return [Join(own, seen[key], other, runs) for own, key, other, runs in joins if key in seen]
