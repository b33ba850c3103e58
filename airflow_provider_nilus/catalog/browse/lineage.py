"""The lineage graph around a table, and the path of one column through it."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.details import get_table
from airflow_provider_nilus.catalog.browse.lineage_walk import (
    Edge,
    End,
    Walk,
    count_neighbours,
    edges_among,
    walk,
)
from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.tables.inventory import columns, entities, sightings
from airflow_provider_nilus.catalog.tables.runs import stage_runs
from airflow_provider_nilus.catalog.tags import effective_labels
from airflow_provider_nilus.model.errors import NotFoundError
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.lineage_scope import MOST_DEPTH, Direction, Grain, Reach

MOST_EXTRA_EDGES = 400  # of each grain, besides those that were walked
_FEW_TABLES = 8
_LEADING_COLUMNS = 8


@dataclass(frozen=True)
class NodeColumn:
    name: str
    type: str | None  # None in a table that no inventory has listed
    pii: str | None


@dataclass(frozen=True)
class Node:
    """The root has all its columns; another table those with an edge or a tag, and a few more."""

    table: TableRef
    column_count: int
    columns: list[NodeColumn]


@dataclass(frozen=True)
class More:
    """Neighbours of a table, or of a column on the path, whose edges the graph leaves out."""

    table_id: int
    column: str
    direction: Direction
    count: int
    shown: int


@dataclass(frozen=True)
class Graph:
    root_id: int
    level: Grain
    nodes: list[Node]
    edges: list[Edge]  # between tables
    column_edges: list[Edge]  # at the level of columns only
    column_edges_cut: bool
    path: list[Edge]  # of the chosen column
    more: list[More]
    scanned: bool  # whether the lineage stage has run for the root


def column_names(view: View, table_id: int) -> list[str]:
    query = sa.select(columns.c.name).where(
        columns.c.table_id == table_id, columns.c.dropped_at.is_(None)
    )
    return list(view.connection.scalars(query.order_by(columns.c.position)))


def lineage_graph(
    view: View, root: TableRef, reach: Reach, chosen: End | None = None, level: Grain | None = None
) -> Graph:
    """With no `level`, a graph of few tables has its columns' edges."""
    walks = {side: walk(view, End(root.id), side, reach) for side in reach.direction.sides}
    walked = [edge for each in walks.values() for edge in each.edges]
    table_ids = _tables_of(root.id, walked)
    level = level or (Grain.COLUMNS if len(table_ids) <= _FEW_TABLES else Grain.TABLES)
    path, more = _path(view, chosen, root.id, table_ids, reach) if chosen else ([], [])
    table_ids = _tables_of(root.id, walked + path)

    among = edges_among(view, table_ids, MOST_EXTRA_EDGES, columns=False)
    table_edges = list(dict.fromkeys(walked + among))
    column_edges = []
    if level is Grain.COLUMNS:
        column_edges = edges_among(view, table_ids, MOST_EXTRA_EDGES + 1, columns=True)
    is_cut = len(column_edges) > MOST_EXTRA_EDGES
    del column_edges[MOST_EXTRA_EDGES:]

    linked = [end for edge in path + column_edges for end in (edge.source, edge.target)]
    nodes = _nodes(view, table_ids, [*linked, chosen] if chosen else linked, level)
    more += _left_out(view, walks, table_edges)
    scanned = is_scanned(view, root.id)
    return Graph(root.id, level, nodes, table_edges, column_edges, is_cut, path, more, scanned)


def _tables_of(root_id: int, found: list[Edge]) -> list[int]:
    ends = (key for edge in found for key in (edge.source_id, edge.target_id))
    return list(dict.fromkeys([root_id, *ends]))


def _path(
    view: View, chosen: End, root_id: int, table_ids: list[int], reach: Reach
) -> tuple[list[Edge], list[More]]:
    """The root's column may bring more tables in. Another's is followed among those there."""
    if chosen.table_id not in table_ids:
        raise NotFoundError("the chosen column's table is not in this graph; raise the depth")
    if chosen.column not in column_names(view, get_table(view, chosen.table_id).id):
        raise NotFoundError(f"the table has no column named {chosen.column}")
    within = None
    if chosen.table_id != root_id:
        within, reach = table_ids, replace(reach, direction=Direction.BOTH, depth=MOST_DEPTH)
    walks = {side: walk(view, chosen, side, reach, within) for side in reach.direction.sides}
    path = list(dict.fromkeys(edge for each in walks.values() for edge in each.edges))
    return path, _left_out(view, walks, path)


def _left_out(view: View, walks: dict[Direction, Walk], kept: list[Edge]) -> list[More]:
    more = []
    for side, each in walks.items():
        shown = Counter(edge.ends(side)[0] for edge in kept)
        for end, count in sorted(count_neighbours(view, each.reached, side).items()):
            if count > shown[end]:
                more.append(More(*end, side, count - shown[end], shown[end]))
    return more


def _nodes(view: View, table_ids: list[int], linked: Collection[End], level: Grain) -> list[Node]:
    """The root is first."""
    is_live = columns.c.dropped_at.is_(None)
    count = sa.select(sa.func.count()).where(columns.c.table_id == entities.c.id, is_live)
    query = sa.select(*ref_fields(), count.label("total")).where(entities.c.id.in_(table_ids))
    tables = {row.id: row for row in view.connection.execute(query)}

    labels = effective_labels(view.connection, table_ids)
    wanted = set(linked)
    leading = _LEADING_COLUMNS if level is Grain.COLUMNS else -1
    listing = sa.select(*columns.c["id", "table_id", "name", "type", "position"]).where(
        columns.c.table_id.in_(table_ids),
        is_live,
        (columns.c.table_id == table_ids[0])
        | columns.c.id.in_(labels)
        | columns.c.name.in_({end.column for end in wanted})
        | (columns.c.position <= leading),
    )
    listed: dict[int, dict[str, NodeColumn]] = defaultdict(dict)
    rows = view.connection.execute(listing.order_by(columns.c.position))
    for key, table_id, name, type_, position in rows:
        is_root = table_id == table_ids[0]
        if is_root or key in labels or (table_id, name) in wanted or position <= leading:
            listed[table_id][name] = NodeColumn(name, type_, labels.get(key))
    for table_id, name in sorted(wanted):
        if name:
            listed[table_id].setdefault(name, NodeColumn(name, None, None))
    return [
        Node(table_ref(tables[key]), tables[key].total, list(listed[key].values()))
        for key in table_ids
    ]


def is_scanned(view: View, table_id: int) -> bool:
    has_run = sa.exists().where(
        sightings.c.entity_id == table_id,
        view.sees_pipeline(sightings.c.pipeline_id),
        stage_runs.c.pipeline_id == sightings.c.pipeline_id,
        stage_runs.c.stage == Stage.LINEAGE.value,
        stage_runs.c.finished_at.is_not(None),
        stage_runs.c.error.is_(None),
    )
    return bool(view.connection.scalar(sa.select(has_run)))
