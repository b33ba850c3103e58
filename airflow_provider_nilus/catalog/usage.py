"""Read usage."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import select_in
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.catalog.tables.usage import (
    column_usage,
    join_usage,
    shape_texts,
    shape_usage,
    table_usage,
    user_usage,
)
from airflow_provider_nilus.model.queries import Window

_TOP = 20

Rows = list[sa.Row[Any]]


class TableUsage(NamedTuple):
    """`days` is in order of time; in the other lists the most used comes first."""

    days: Rows
    columns: Rows
    users: Rows
    shapes: Rows
    joins: Rows


def _total(column: sa.ColumnElement[Any]) -> sa.Label[Any]:
    # PostgreSQL would sum integers to a decimal.
    return sa.cast(sa.func.sum(column), column.type).label(column.name)


def _counts(part: sa.Table) -> list[sa.Label[Any]]:
    totals = [_total(part.c[name]) for name in ("reads", "writes", "view_reads")]
    return [*totals, sa.func.max(part.c.last_used_at).label("last_used_at")]


def _all_reads(part: sa.Table) -> sa.ColumnElement[int]:
    return sa.func.sum(part.c.reads + part.c.view_reads)


def reads_of(connection: sa.Connection, table_ids: Iterable[int]) -> dict[int, int]:
    """The direct reads of each table on all stored days; absent for a table with no usage."""
    table_id = table_usage.c.table_id
    query = sa.select(table_id, _total(table_usage.c.reads)).group_by(table_id)
    return {row.table_id: row.reads for row in select_in(connection, query, table_id, table_ids)}


def usage_of(connection: sa.Connection, table_id: int, window: Window) -> TableUsage:
    def rows(part: sa.Table, query: sa.Select[Any]) -> Rows:
        within = part.c.table_id == table_id, part.c.day.between(*window)
        return list(connection.execute(query.where(*within)))

    def by_name(part: sa.Table, name: sa.ColumnElement[str]) -> sa.Select[Any]:
        query = sa.select(name, *_counts(part)).group_by(name)
        return query.order_by(_all_reads(part).desc(), name)

    def by_runs(part: sa.Table, *key: sa.ColumnElement[Any]) -> sa.Select[Any]:
        query = sa.select(*key, _total(part.c.runs)).group_by(*key)
        return query.order_by(sa.func.sum(part.c.runs).desc(), *key).limit(_TOP)

    service_id = sa.select(entities.c.service_id).where(entities.c.id == table_id).scalar_subquery()
    shapes = (
        by_runs(shape_usage, shape_usage.c.shape, shape_texts.c.text)
        .add_columns(_total(shape_usage.c.seconds), _total(shape_usage.c.bytes_scanned))
        .where(shape_texts.c.service_id == service_id, shape_texts.c.shape == shape_usage.c.shape)
    )
    join = join_usage.c["column_name", "other_table_id", "other_column_name"]
    return TableUsage(
        rows(table_usage, sa.select(table_usage).order_by(table_usage.c.day)),
        rows(column_usage, by_name(column_usage, column_usage.c.column_name)),
        rows(user_usage, by_name(user_usage, user_usage.c.user_name).limit(_TOP)),
        rows(shape_usage, shapes),
        rows(join_usage, by_runs(join_usage, *join)),
    )


def popularity(
    connection: sa.Connection, service_id: int, window: Window, *among: sa.ColumnElement[bool]
) -> Rows:
    """The tables used in the window, each with its `rank` by reads, direct and through views."""
    key = entities.c["database", "schema", "name", "id"]
    rank = sa.func.rank().over(order_by=_all_reads(table_usage).desc()).label("rank")
    query = sa.select(rank, *key, *_counts(table_usage)).join_from(table_usage, entities)
    query = query.where(
        entities.c.service_id == service_id,
        entities.c.dropped_at.is_(None),
        table_usage.c.day.between(*window),
        *among,
    )
    return list(connection.execute(query.group_by(*key).order_by(rank, *key)))
