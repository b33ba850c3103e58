"""Likely foreign keys, by names, joins and profiles as they are now."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import Record, select_in
from airflow_provider_nilus.catalog.inference.plans import plans_of
from airflow_provider_nilus.catalog.profiles import latest_table_profiles
from airflow_provider_nilus.catalog.tables.inference import key_candidates
from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.catalog.tables.usage import join_usage
from airflow_provider_nilus.model.inference import ForeignKeys
from airflow_provider_nilus.model.inventory import TableName, TypeFamily
from airflow_provider_nilus.model.key_names import Candidate
from airflow_provider_nilus.model.key_scores import Score, Side, spread_of, weigh

Sees = Callable[[sa.ColumnElement[int]], sa.ColumnElement[bool]]
Pair = tuple[int, int]  # the ids of a column and of its target


@dataclass(frozen=True)
class FoundKey:
    column: str
    target_id: int
    target: TableName
    target_column: str
    score: float
    reason: str
    plugin: str


class _End(NamedTuple):
    row: Record
    side: Side


def likely_keys_of(
    connection: sa.Connection, table_ids: Iterable[int], sees: Sees = lambda _: sa.true()
) -> dict[int, list[FoundKey]]:
    """At most one for each column. A table that `sees` hides counts as missing."""
    plugins: dict[int, list[tuple[int, ForeignKeys]]] = defaultdict(list)
    for table_id, pipeline_id, plan in plans_of(connection, table_ids):
        for plugin in plan.keys:
            plugins[table_id].append((pipeline_id, plugin))
    named = _candidates(connection, plugins)
    spans = {plugin.join_days for each in plugins.values() for _, plugin in each}
    joins = {days: _joins(connection, plugins, days) for days in spans}
    pairs = set(named).union(*joins.values())
    ends = _ends(connection, {key for pair in pairs for key in pair}, sees)

    options: dict[int, list[FoundKey]] = defaultdict(list)
    for pair in sorted(pair for pair in pairs if pair[0] in ends and pair[1] in ends):
        own, target = ends[pair[0]], ends[pair[1]]
        if any(own.side.name in names for names, *_ in own.row.foreign_keys or ()):
            continue
        for pipeline_id, plugin in plugins[own.row.table_id]:
            candidate = named.get(pair, {}).get((pipeline_id, plugin.name))
            score = weigh(own.side, target.side, candidate, joins[plugin.join_days].get(pair, 0))
            if score and score.value >= plugin.min_score:
                options[pair[0]].append(_key(own, target, score, plugin))

    found: dict[int, list[FoundKey]] = defaultdict(list)
    for key in sorted(options, key=lambda key: ends[key].row.position):
        found[ends[key].row.table_id] += _clear_best(options[key])
    return found


def _key(own: _End, target: _End, score: Score, plugin: ForeignKeys) -> FoundKey:
    row = target.row
    name = TableName(row.database, row.schema, row.table_name)
    return FoundKey(own.side.name, row.table_id, name, row.name, *score, plugin.name)


def _clear_best(options: Sequence[FoundKey]) -> Iterator[FoundKey]:
    best = max(options, key=lambda key: key.score)
    if len({(key.target_id, key.target_column) for key in options if key.score == best.score}) == 1:
        yield best


def _candidates(
    connection: sa.Connection, table_ids: Iterable[int]
) -> Mapping[Pair, Mapping[tuple[int, str], Candidate]]:
    query = sa.select(key_candidates).join(columns, columns.c.id == key_candidates.c.column_id)
    found: dict[Pair, dict[tuple[int, str], Candidate]] = defaultdict(dict)
    for row in select_in(connection, query, columns.c.table_id, table_ids):
        pair = row.column_id, row.target_column_id
        found[pair][row.pipeline_id, row.plugin] = Candidate(*pair, row.score, row.reason)
    return found


def _joins(connection: sa.Connection, table_ids: Iterable[int], days: int) -> Mapping[Pair, int]:
    own, other, joined = columns.alias(), columns.alias(), join_usage.c
    query = (
        sa.select(own.c.id, other.c.id, sa.func.sum(joined.runs))
        .select_from(join_usage)
        .join(own, (own.c.table_id == joined.table_id) & (own.c.name == joined.column_name))
        .join(
            other,
            (other.c.table_id == joined.other_table_id)
            & (other.c.name == joined.other_column_name),
        )
        .where(joined.day > datetime.now(UTC).date() - timedelta(days=days))
        .group_by(own.c.id, other.c.id)
    )
    rows = select_in(connection, query, joined.table_id, table_ids)
    return {(column, target): int(runs) for column, target, runs in rows}


def _ends(connection: sa.Connection, column_ids: Iterable[int], sees: Sees) -> Mapping[int, _End]:
    query = sa.select(
        *columns.c["id", "table_id", "name", "position", "family"],
        *entities.c["database", "schema", "primary_key", "foreign_keys"],
        entities.c.name.label("table_name"),
    ).join_from(columns, entities)
    query = query.where(
        columns.c.dropped_at.is_(None), entities.c.dropped_at.is_(None), sees(entities.c.id)
    )
    rows = list(select_in(connection, query, columns.c.id, column_ids))
    profiles = latest_table_profiles(connection, {row.table_id for row in rows})

    def side(row: Record) -> Side:
        primary, profile = row.primary_key or [], profiles.get(row.table_id)
        spread = spread_of(profile, row.id) if profile else None
        family = TypeFamily(row.family)
        return Side(row.name, family, primary == [row.name], row.name in primary, spread)

    return {row.id: _End(row, side(row)) for row in rows}
