"""Where one kind of personal data goes: into other columns, and out of what is catalogued."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.exposure_places import Place
from airflow_provider_nilus.catalog.browse.lineage_walk import UNLISTED, End, may_show
from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Record, select_in
from airflow_provider_nilus.catalog.lineage import live_edges
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.catalog.tables.lineage import edges
from airflow_provider_nilus.model.inventory import TableKind
from airflow_provider_nilus.model.lineage import Origin

MOST_STEPS = 20


class Destination(StrEnum):
    EXPORT = "export"  # a stage or file
    OUTSIDE = "outside"  # a table that no pipeline has listed
    COLUMN = "column"


@dataclass(frozen=True)
class Flow:
    destination: Destination
    table: TableRef
    column: str  # empty where lineage knows only the table
    certain: bool  # else lineage does not tell whether the value arrives
    # Full column names from where it starts, the first and the last ones of a longer path.
    # Empty if it comes from a table that is hidden from the viewer.
    path: list[str]
    last_seen: datetime | None  # of the last step


class _Exit(NamedTuple):
    source: Place
    table: TableRef
    column: str
    certain: bool
    last_seen: datetime


def flows_of(view: View, places: Sequence[Place]) -> list[Flow]:
    """`places` have one label. Exports come first. Each path is a shortest one."""
    held = {End(place.table.id, place.column): place for place in places}
    onward: dict[End, dict[End, datetime]] = defaultdict(dict)
    query = live_edges(*edges.c["source_id", "source_column", "target_id", "target_column"])
    # Concatenated, or the planner probes the index once for each pair of a table and a name.
    is_named = edges.c.source_column.concat("").in_({end.column for end in held})
    query = query.add_columns(edges.c.last_seen).where(edges.c.target_column != "", is_named)
    table_ids = {end.table_id for end in held}
    in_order = query.order_by(edges.c.last_seen)
    for row in select_in(view.connection, in_order, edges.c.source_id, table_ids):
        source, target = End(*row[:2]), End(*row[2:4])
        if source in held and target in held and source != target:
            onward[source][target] = row.last_seen
    paths = _shortest_paths(held, onward)

    def names(ends: Sequence[End]) -> list[str]:
        return [f"{held[end].table.full_name}.{end.column}" for end in ends]

    flows = []
    for place, table, column, certain, last_seen in exits_of(view, places):
        is_export = table.kind == TableKind.LOCATION
        destination = Destination.EXPORT if is_export else Destination.OUTSIDE
        path = names(paths[End(place.table.id, place.column)])
        flows.append(Flow(destination, table, column, certain, path, last_seen))
    flows.sort(key=lambda f: (f.destination, not f.certain, f.table.full_name, f.column, f.path))
    for end, place in held.items():
        before = paths[end][:-1]
        if before or place.is_inherited:
            seen = onward[before[-1]][end] if before else None
            flows.append(
                Flow(Destination.COLUMN, place.table, end.column, True, names(before), seen)
            )
    return flows


def _shortest_paths(
    held: Mapping[End, Place], onward: Mapping[End, Collection[End]]
) -> dict[End, tuple[End, ...]]:
    """From the columns that nothing feeds. A cycle is entered where the data was found."""
    fed = {target for targets in onward.values() for target in targets}
    in_cycles = sorted((end for end in held if end in fed), key=lambda end: held[end].is_inherited)
    paths: dict[End, tuple[End, ...]] = {}
    for starts in [end for end in held if end not in fed], *([end] for end in in_cycles):
        queue = [end for end in starts if end not in paths]
        paths.update((end, (end,)) for end in queue)
        for end in queue:
            first, *rest = paths[end]
            for target in sorted(onward.get(end, ())):
                if target not in paths:
                    paths[target] = (first, *rest[2 - MOST_STEPS :], target)
                    queue.append(target)
    return paths


def exits_of(view: View, places: Sequence[Place]) -> Iterator[_Exit]:
    """The ways from these columns to where nothing is classified, since nothing is listed."""
    by_table: dict[int, list[Place]] = defaultdict(list)
    for place in places:
        by_table[place.table.id].append(place)
    # From the far end, since such targets are few and the edges of tagged tables many.
    unlisted = sa.select(*ref_fields()).where(
        entities.c.kind.in_(UNLISTED), may_show(view, entities)
    )
    targets = {row.id: table_ref(row) for row in view.connection.execute(unlisted)}
    pairs: dict[tuple[int, int], list[Record]] = defaultdict(list)
    for row in select_in(view.connection, live_edges(edges), edges.c.target_id, targets):
        if row.source_id in by_table:
            pairs[row.source_id, row.target_id].append(row)
    for (source_id, target_id), rows in pairs.items():
        for place in by_table[source_id]:
            yield from _exits_between(place, targets[target_id], rows)


def _exits_between(place: Place, table: TableRef, rows: Sequence[Record]) -> Iterator[_Exit]:
    """`rows` are all the edges from the place's table to that one."""
    if not any(row.source_column for row in rows):
        yield _Exit(place, table, "", False, max(row.last_seen for row in rows))
    arrivals: dict[str, list[Record]] = defaultdict(list)
    for row in rows:
        if row.source_column == place.column and row.target_column:
            arrivals[row.target_column].append(row)
    for column, ways in arrivals.items():
        # A vendor's own lineage does not say what was done to a value.
        parsed = [way for way in ways if way.origin != Origin.NATIVE]
        is_copy = any(way.keeps_value for way in parsed)
        if is_copy or not parsed or place.fields:
            yield _Exit(place, table, column, is_copy, max(way.last_seen for way in ways))
