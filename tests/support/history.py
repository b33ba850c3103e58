"""Ways to look at the lineage and usage in a test's catalog."""

import sqlalchemy as sa

from airflow_provider_nilus.catalog import lineage, usage
from airflow_provider_nilus.catalog.tables import whole_schema
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.catalog.tables.lineage import edge_statements, edges
from airflow_provider_nilus.model.queries import Window
from tests.support.query_log import days_ago


def table_ids(source):
    query = sa.select(entities.c["name", "id"]).where(entities.c.level == "table")
    return dict(source.rows(query))


def edges_into(source, table):
    """A table's live edges, each with its source's `name` and the `text` of its statement."""
    named, cited = entities.alias(), edge_statements.c
    query = (
        lineage.live_edges(edges, named.c.name, cited.text)
        .join(named, named.c.id == edges.c.source_id)
        .outerjoin(
            edge_statements, (cited.target_id == edges.c.target_id) & (cited.shape == edges.c.shape)
        )
        .where(edges.c.target_id == table_ids(source)[table])
    )
    return source.rows(query.order_by(*edges.primary_key))


def upstream(source, table):
    """The bare names of the tables that feed one, and each direct edge as `a.x -> y`."""
    table_id = table_ids(source)[table]
    with source.reading() as connection:
        found = lineage.upstream_of(connection, [table_id])
    return [name.name for name in found.tables.get(table_id, [])], sorted(
        f"{origin.table.name}.{origin.column} -> {column}"
        for (_, column), origins in found.columns.items()
        for origin in origins
    )


def all_time():
    return Window(days_ago(400).date(), days_ago(0).date())


def usage_of(source, table):
    table_id = table_ids(source)[table]
    with source.reading() as connection:
        return usage.usage_of(connection, table_id, all_time())


def contents(source):
    """Every row of the catalog but the records of runs."""
    tables = [table for table in whole_schema().sorted_tables if table.name != "stage_runs"]
    with source.reading() as connection:
        return {t.name: sorted(map(repr, connection.execute(sa.select(t)))) for t in tables}
