"""The part of lineage along which tags can flow."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import select_in
from airflow_provider_nilus.catalog.lineage import live_edges
from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.catalog.tables.lineage import edges
from airflow_provider_nilus.model.edges import ColumnName
from airflow_provider_nilus.model.inventory import TableName, TypeFamily
from airflow_provider_nilus.model.lineage import Origin

_from = columns.alias("from_column")
_to = columns.alias("to_column")


class DirectEdge(NamedTuple):
    source_id: int  # of a column, as is `target_id`
    source: ColumnName
    source_table_id: int
    target_id: int
    target_name: str
    target_family: TypeFamily
    origin: Origin
    expression: str | None
    keeps_value: bool


def direct_edges_from(connection: sa.Connection, column_ids: Iterable[int]) -> list[DirectEdge]:
    """The live edges out of these columns into listed columns, in a stable order."""
    return _direct_edges(connection, _from, column_ids)


def direct_edges_into(connection: sa.Connection, column_ids: Iterable[int]) -> list[DirectEdge]:
    return _direct_edges(connection, _to, column_ids)


def _direct_edges(
    connection: sa.Connection, end: sa.FromClause, column_ids: Iterable[int]
) -> list[DirectEdge]:
    query = (
        live_edges(
            _from.c.id.label("from_id"),
            entities.c["database", "schema", "name"],
            _to.c.id.label("to_id"),
            _to.c.family,
            edges,
        )
        .join(
            _from, (_from.c.table_id == edges.c.source_id) & (_from.c.name == edges.c.source_column)
        )
        .join(_to, (_to.c.table_id == edges.c.target_id) & (_to.c.name == edges.c.target_column))
        .join(entities, entities.c.id == edges.c.source_id)
        .order_by(*edges.primary_key)
    )
    return [
        DirectEdge(
            row.from_id,
            ColumnName(TableName(row.database, row.schema, row.name), row.source_column),
            row.source_id,
            row.to_id,
            row.target_column,
            TypeFamily(row.family),
            Origin(row.origin),
            row.expression,
            row.keeps_value,
        )
        for row in select_in(connection, query, end.c.id, sorted(column_ids))
    ]
