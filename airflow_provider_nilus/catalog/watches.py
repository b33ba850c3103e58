"""Record which tables a pipeline counts usage for, and what it may have missed."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import Literal

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import upsert
from airflow_provider_nilus.catalog.coverage import CoverageKey
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.tables.watches import feeds, watches
from airflow_provider_nilus.model.batches import batches

Mark = Literal["blinded_on", "named_on", "blurred_on"]


def watch_only(catalog: Catalog, key: CoverageKey, table_ids: Collection[int], since: date) -> None:
    """Those watched already keep their first day."""
    with catalog.read() as connection:
        watched = set(connection.scalars(sa.select(watches.c.table_id).where(_ours(key))))
    for batch in batches(watched.difference(table_ids)):
        with catalog.write() as connection:
            connection.execute(watches.delete().where(_ours(key), watches.c.table_id.in_(batch)))
    common = {"pipeline_id": key.pipeline_id, "settings": key.settings, "first_day": since}
    for batch in batches(set(table_ids) - watched):
        with catalog.write() as connection:
            rows = [common | {"table_id": table_id} for table_id in batch]
            upsert(connection, watches, rows, ("pipeline_id", "settings", "table_id"))


def backdate(catalog: Catalog, key: CoverageKey, table_ids: Iterable[int], since: date) -> None:
    _update(catalog, key, table_ids, watches.c.first_day > since, {"first_day": since})


def mark(
    catalog: Catalog, key: CoverageKey, table_ids: Iterable[int], field: Mark, day: date
) -> None:
    is_older = watches.c[field].is_(None) | (watches.c[field] < day)
    _update(catalog, key, table_ids, is_older, {field: day})


def record_feeds(catalog: Catalog, fed: Iterable[tuple[int, str, int]], day: date) -> None:
    """Each is a source, its column or none, and the table that it was read for."""
    key = feeds.primary_key.columns.keys()
    for batch in batches(fed):
        with catalog.write() as connection:
            rows = [dict(zip(key, each, strict=True), last_day=day) for each in batch]
            upsert(connection, feeds, rows, key, unless_older="last_day")


def _update(
    catalog: Catalog,
    key: CoverageKey,
    table_ids: Iterable[int],
    condition: sa.ColumnElement[bool],
    values: dict[str, date],
) -> None:
    update = watches.update().where(_ours(key), condition).values(values)
    for batch in batches(table_ids):
        with catalog.write() as connection:
            connection.execute(update.where(watches.c.table_id.in_(batch)))


def _ours(key: CoverageKey) -> sa.ColumnElement[bool]:
    return (watches.c.pipeline_id == key.pipeline_id) & (watches.c.settings == key.settings)
