"""Edges as they are stored: the list of a table's own, and what is known of one."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.lineage_walk import End, may_show
from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Query, Record, select_in
from airflow_provider_nilus.catalog.lineage import live_edges
from airflow_provider_nilus.catalog.tables.inventory import Level, entities
from airflow_provider_nilus.catalog.tables.lineage import edge_statements, edges
from airflow_provider_nilus.model.errors import NotFoundError
from airflow_provider_nilus.model.lineage import EdgeState, Origin
from airflow_provider_nilus.model.lineage_scope import Direction, Grain
from airflow_provider_nilus.model.paging import Page, Paging

MOST_COLUMN_EDGES = 100

_from, _to = entities.alias("from_table"), entities.alias("to_table")
_REF = len(ref_fields())
_WORD = re.compile(r"[\w$]+")
_QUOTED = re.compile(r'"([^"]+)"|`([^`]+)`')


@dataclass(frozen=True)
class StoredEdge:
    source: TableRef
    source_column: str
    target: TableRef
    target_column: str
    role: str
    origin: Origin
    state: EdgeState
    first_seen: datetime
    last_seen: datetime


@dataclass(frozen=True)
class EdgeEvidence:
    edge: StoredEdge
    query_id: str | None
    expression: str | None
    sql: str | None
    withheld: bool  # the SQL may name a table that the viewer may not see


@dataclass(frozen=True)
class EdgeDetail:
    evidence: list[EdgeEvidence]  # one for each origin and role
    columns: Page[StoredEdge]  # the first of the column edges under an edge between tables


def list_edges(
    view: View, end: End, direction: Direction, level: Grain, paging: Paging
) -> Page[StoredEdge]:
    """Every edge that touches a visible table, or its column."""
    touching = []
    for side in direction.sides:
        near = "target" if side is Direction.UPSTREAM else "source"
        touches = edges.c[f"{near}_id"] == end.table_id
        if end.column or level is Grain.TABLES:
            touches &= edges.c[f"{near}_column"] == end.column
        touching.append(touches)
    of_columns = bool(end.column) or level is Grain.COLUMNS
    grain = edges.c.source_column != "" if of_columns else edges.c.source_column == ""
    return _page(view, _stored(view).where(sa.or_(*touching), grain), paging)


def edge_detail(view: View, source: End, target: End) -> EdgeDetail:
    between = _stored(view).where(
        edges.c.source_id == source.table_id, edges.c.target_id == target.table_id
    )
    statement = sa.select(edge_statements.c.text).where(
        edge_statements.c.target_id == edges.c.target_id, edge_statements.c.shape == edges.c.shape
    )
    sql = sa.case(
        (edges.c.origin == Origin.VIEW.value, _to.c.definition), else_=statement.scalar_subquery()
    )
    query = between.add_columns(edges.c.query_id, edges.c.expression, sql.label("sql")).where(
        edges.c.source_column == source.column, edges.c.target_column == target.column
    )
    evidence = []
    for row in view.connection.execute(query).all():
        text = f"{row.sql or ''} {row.expression or ''}".strip()
        withheld = bool(text) and names_hidden_table(view, target.table_id, text)
        expression, shown = (None, None) if withheld else (row.expression, row.sql)
        evidence.append(EdgeEvidence(_stored_edge(row), row.query_id, expression, shown, withheld))
    if not evidence:
        raise NotFoundError("the catalog has no such edge, or you may not read its DAG")
    if source.column:
        return EdgeDetail(evidence, Page([], None))
    under = between.where(edges.c.source_column != "")
    return EdgeDetail(evidence, _page(view, under, Paging(0, MOST_COLUMN_EDGES)))


def names_hidden_table(view: View, target_id: int, sql: str) -> bool:
    """Whether SQL that writes or defines the target may name a table hidden from the viewer.

    Edges miss a statement's other targets and what it names without using, so its words are
    looked up as well. In doubt the answer is yes.
    """
    if view.viewer.is_administrator:
        return False
    feeds = entities.c.id.in_(sa.select(edges.c.source_id).where(edges.c.target_id == target_id))
    known = sa.select(entities.c.name, entities.c.service_id, may_show(view, entities))
    ends = view.connection.execute(known.where(feeds | (entities.c.id == target_id))).all()
    if not all(is_shown for *_, is_shown in ends):
        return True
    return spells_hidden_table(view, sql, {end.service_id for end in ends}, [e.name for e in ends])


def spells_hidden_table(view: View, sql: str, service_ids: set[int], shown: list[str]) -> bool:
    """Whether a word of it is a hidden table's name. One of `shown` counts only with its schema."""
    if view.viewer.is_administrator:
        return False
    explained = {name.lower() for name in shown}
    words = {*_WORD.findall(sql), *("".join(quoted) for quoted in _QUOTED.findall(sql))}
    hidden = sa.select(*entities.c["schema", "name"]).where(
        (entities.c.service_id + 0).in_(service_ids),  # or SQLite passes over the index of names
        entities.c.level == Level.TABLE.value,
        ~may_show(view, entities),
    )
    # SQLite folds the case of ASCII letters only.
    spellings = words | {word.lower() for word in words}
    unquoted = re.sub(r'["`\s]', "", sql).lower()
    return any(
        name.lower() not in explained or f"{schema}.{name}".lower() in unquoted
        for schema, name in select_in(
            view.connection, hidden, sa.func.lower(entities.c.name), spellings
        )
    )


def _stored(view: View) -> Query:
    own: list[Any] = list(edges.c["source_column", "target_column", "role", "origin", "state"])
    own += edges.c["first_seen", "last_seen"]
    return (
        live_edges(*ref_fields(_from), *ref_fields(_to), *own)
        .join(_from, _from.c.id == edges.c.source_id)
        .join(_to, _to.c.id == edges.c.target_id)
        .where(
            may_show(view, _from),
            may_show(view, _to),
            view.sees(_from.c.id) | view.sees(_to.c.id),
        )
        .order_by(_to.c.name, _from.c.name, *edges.primary_key)
    )


def _page(view: View, query: Query, paging: Paging) -> Page[StoredEdge]:
    return paging.page([_stored_edge(row) for row in view.rows(query, paging)])


def _stored_edge(row: Any) -> StoredEdge:
    target: Record = row[_REF:]
    return StoredEdge(
        table_ref(row),
        row.source_column,
        table_ref(target),
        row.target_column,
        row.role,
        Origin(row.origin),
        EdgeState(row.state),
        row.first_seen,
        row.last_seen,
    )
