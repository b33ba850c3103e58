"""Delete any number of rows in short transactions. Foreign keys take along what hangs on them."""

import time
from collections.abc import Callable, Iterable, Sequence

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import Row
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.search.index import unindex
from airflow_provider_nilus.catalog.tables import whole_schema
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.model.batches import BATCH_ROWS

Condition = sa.ColumnElement[bool]

_KEYS_AT_ONCE = 50_000
_FIRST_BATCH = 16
_TRANSACTION_SECONDS = 0.25


def references_to(table: sa.Table) -> list[sa.Column[int]]:
    """The columns that point at the table's rows, those of the most dependent tables first."""
    tables = reversed(whole_schema().sorted_tables)
    return [key.parent for each in tables for key in each.foreign_keys if key.references(table)]


def with_key(table: sa.Table, names: Sequence[str]) -> Condition:
    """For a statement that is run once for each key."""
    return sa.and_(*(table.c[name] == sa.bindparam(name) for name in names))


def among(column: sa.ColumnElement[int], ids: Iterable[int]) -> Condition:
    """For `delete_rows`: SQLAlchemy allows no IN list in a statement that is run for each key."""
    return sa.or_(sa.false(), *(column == key for key in sorted(ids)))


def in_batches(
    catalog: Catalog,
    table: sa.Table,
    condition: Condition,
    remove: Callable[[sa.Connection, Sequence[Row]], int],
) -> int:
    """Pass `remove` the keys of the rows that meet the condition, until none does.

    The search blocks nobody, so `remove` must check the condition again. A row may have one
    dependent or a million, so each batch is sized by the time that the last one took.
    """
    removed, size = 0, _FIRST_BATCH
    query = sa.select(*table.primary_key).where(condition).limit(_KEYS_AT_ONCE)
    while True:
        with catalog.read() as connection:
            keys = [row._asdict() for row in connection.execute(query)]
        done = 0
        while batch := keys[done : done + size]:
            with catalog.write() as connection:
                began = time.monotonic()
                removed += remove(connection, batch)
                is_quick = time.monotonic() - began < _TRANSACTION_SECONDS
            done += len(batch)
            size = min(2 * size, BATCH_ROWS) if is_quick else max(size // 2, 1)
        if len(keys) < _KEYS_AT_ONCE:
            return removed


def delete_rows(catalog: Catalog, table: sa.Table, condition: Condition) -> int:
    statement = table.delete().where(with_key(table, table.primary_key.columns.keys()), condition)
    return in_batches(
        catalog, table, condition, lambda link, keys: link.execute(statement, keys).rowcount
    )


def delete_entities(catalog: Catalog, condition: Condition) -> int:
    """Each goes whole, so that a run after an interruption finds no half of one."""

    def remove(connection: sa.Connection, keys: Sequence[Row]) -> int:
        in_batch = entities.c.id.in_([key["id"] for key in keys])
        gone = entities.delete().where(in_batch, condition).returning(entities.c.id)
        ids = connection.scalars(gone).all()
        unindex(connection, ids)
        return len(ids)

    return in_batches(catalog, entities, condition, remove)
