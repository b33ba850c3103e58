"""Which of these plugins are active for each table, and what names suggest to them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import select_in, upsert
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.deleting import with_key
from airflow_provider_nilus.catalog.lookup import KnownTable
from airflow_provider_nilus.catalog.tables.inference import (
    inference_inputs,
    inference_plugins,
    key_candidates,
)
from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.inference import Enumerations, ForeignKeys
from airflow_provider_nilus.model.inventory import TableKind, TypeFamily
from airflow_provider_nilus.model.key_names import Candidate, NamedColumn, NamedTable

_FAMILIES = {family.value: family for family in TypeFamily}
_TABLES_PER_READ = 500


class Plan(NamedTuple):
    keys: tuple[ForeignKeys, ...]
    enumerations: tuple[Enumerations, ...]


def named_tables(catalog: Catalog, tables: Sequence[KnownTable]) -> Iterator[NamedTable]:
    live = sa.select(*columns.c["table_id", "id", "name", "family"]).filter_by(dropped_at=None)
    live = live.order_by(columns.c.table_id, columns.c.position)
    declared = sa.select(*entities.c["id", "primary_key"])
    for batch in batches(tables, _TABLES_PER_READ):
        ids = [table.id for table in batch]
        found: dict[int, list[NamedColumn]] = defaultdict(list)
        with catalog.read() as connection:
            primary = {r[0]: r[1] for r in select_in(connection, declared, entities.c.id, ids)}
            for table_id, key, name, family in select_in(connection, live, columns.c.table_id, ids):
                found[table_id].append(NamedColumn(key, name, _FAMILIES[family]))
        for table in batch:
            is_view = table.kind is TableKind.VIEW
            key = primary.get(table.id) or ()
            yield NamedTable(table.id, table.name, is_view, key, found[table.id])


def replace_plans(
    catalog: Catalog,
    service_id: int,
    pipeline_id: int,
    plans: Mapping[int, Plan],
    candidates: Iterable[tuple[str, Candidate]],
    *,
    afresh: bool,
) -> None:
    """Make these all that the pipeline has in the source. Only differences are written.

    `candidates` is not even started if neither the tables nor their plans have changed.
    """
    in_service = entities.c.service_id == service_id
    ours = {"pipeline_id": pipeline_id, "service_id": service_id}
    rows = {(key, pipeline_id, _encode(plan)) for key, plan in plans.items() if any(plan)}
    planned = sa.select(inference_plugins).filter_by(pipeline_id=pipeline_id).join(entities)
    planned = planned.where(in_service)
    with catalog.read() as connection:
        inputs = _digest_of(connection, plans)
        last = connection.scalar(sa.select(inference_inputs.c.digest).filter_by(**ours))
        if not afresh and last == inputs and rows == set(map(tuple, connection.execute(planned))):
            return
    with catalog.write() as connection:
        connection.execute(inference_inputs.delete().filter_by(**ours))
    stored = sa.select(key_candidates).filter_by(pipeline_id=pipeline_id)
    stored = stored.join(columns, columns.c.id == key_candidates.c.column_id).join(entities)
    wanted = (
        (found.column_id, pipeline_id, plugin, found.target_id, found.score, found.reason)
        for plugin, found in candidates
    )
    _replace(catalog, key_candidates, stored.where(in_service), set(wanted))
    _replace(catalog, inference_plugins, planned, rows)
    with catalog.write() as connection:
        upsert(connection, inference_inputs, [{**ours, "digest": inputs}], list(ours))


def plans_of(
    connection: sa.Connection, table_ids: Iterable[int]
) -> Iterator[tuple[int, int, Plan]]:
    """A table's id, a pipeline's id, and the plan of that pipeline for it."""
    query = sa.select(inference_plugins).join(entities).where(entities.c.dropped_at.is_(None))
    query = query.order_by(inference_plugins.c.pipeline_id)
    for table_id, pipeline_id, text in select_in(connection, query, entities.c.id, table_ids):
        yield table_id, pipeline_id, _decode(text)


def _digest_of(connection: sa.Connection, table_ids: Iterable[int]) -> str:
    query = sa.select(
        *entities.c["id", "database", "schema", "name", "kind", "columns_digest"],
        sa.cast(entities.c.primary_key, sa.Text),
    )
    rows = select_in(connection, query.order_by(entities.c.id), entities.c.id, table_ids)
    return digest([digest(list(map(tuple, batch))) for batch in batches(rows)])


def _replace(
    catalog: Catalog, table: sa.Table, query: sa.Executable, wanted: set[tuple[Any, ...]]
) -> None:
    names, keys = table.columns.keys(), table.primary_key.columns.keys()
    outdated = set()
    with catalog.read() as connection:
        for row in map(tuple, connection.execute(query)):
            if row in wanted:
                wanted.remove(row)
            else:
                outdated.add(row[: len(keys)])
    for batch in batches(sorted(wanted)):
        outdated.difference_update(row[: len(keys)] for row in batch)
        with catalog.write() as connection:
            upsert(connection, table, [dict(zip(names, row, strict=True)) for row in batch], keys)
    statement = table.delete().where(with_key(table, keys))
    for batch in batches(sorted(outdated)):
        with catalog.write() as connection:
            connection.execute(statement, [dict(zip(keys, row, strict=True)) for row in batch])


@lru_cache(maxsize=1000)
def _encode(plan: Plan) -> str:
    return json.dumps([[vars(plugin) for plugin in kind] for kind in plan], separators=(",", ":"))


@lru_cache(maxsize=1000)
def _decode(text: str) -> Plan:
    keys, enumerations = json.loads(text)
    return Plan(
        tuple(ForeignKeys(**each) for each in keys),
        tuple(Enumerations(**each) for each in enumerations),
    )
