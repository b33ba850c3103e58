"""Replace a table's day of usage, whole."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import insert, select_in, upsert, weighed_batches
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.tables.usage import (
    column_readers,
    column_usage,
    join_usage,
    shape_texts,
    shape_usage,
    table_usage,
    user_usage,
)
from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.usage import Counts, TableDay

REPLACED = "table days"
UNCHANGED = "unchanged table days"
POORER = "table days seen more fully before"


def store_day(
    catalog: Catalog,
    day: date,
    tables: Iterable[tuple[int, TableDay]],
    text_of: Callable[[str], str | None],
) -> Counter[str]:
    """Replace each table's day unless an earlier read saw more of it. Counts what happened."""
    outcomes: Counter[str] = Counter()
    for batch in weighed_batches(tables, lambda item: _row_count(item[1])):
        with catalog.write() as connection:
            query = sa.select(table_usage).where(table_usage.c.day == day)
            rows = select_in(connection, query, table_usage.c.table_id, dict(batch))
            stored = {row.table_id: row for row in rows}
            better = {}
            for table_id, usage in batch:
                outcome = _compare(usage, stored.get(table_id))
                outcomes[outcome] += 1
                if outcome == REPLACED:
                    better[table_id] = usage
            _replace(connection, day, better)
            shapes = {counts.shape for usage in better.values() for counts in usage.shapes}
            common = {"service_id": catalog.service_id, "last_day": day}
            texts = [common | {"shape": shape, "text": text_of(shape)} for shape in sorted(shapes)]
            upsert(connection, shape_texts, texts, ("service_id", "shape"), unless_older="last_day")
    return outcomes


def _row_count(usage: TableDay) -> int:
    return 1 + sum(map(len, (usage.columns, usage.users, usage.shapes, usage.joins, usage.readers)))


def _digest(usage: TableDay) -> str:
    columns, users = sorted(usage.columns.items()), sorted(usage.users.items())
    uses = usage.uses, sorted(usage.column_uses.items())
    readers = sorted(usage.readers.items())
    return digest(usage.total, columns, users, usage.shapes, usage.joins, uses, readers)


def _extent(counts: Counts | sa.Row[Any]) -> tuple[int, int]:
    """How much a read saw. Reads through views come second, since a view's definition changes."""
    return counts.reads + counts.writes, counts.view_reads


def _compare(usage: TableDay, stored: sa.Row[Any] | None) -> str:
    if stored is None:
        return REPLACED
    if _extent(usage.total) < _extent(stored):
        return POORER
    return UNCHANGED if _digest(usage) == stored.digest else REPLACED


def _rows(usage: TableDay) -> dict[sa.Table, list[dict[str, Any]]]:
    return {
        table_usage: [{"digest": _digest(usage), "uses": usage.uses, **usage.total._asdict()}],
        column_usage: [
            {"column_name": name, "uses": usage.column_uses[name], **counts._asdict()}
            for name, counts in usage.columns.items()
        ],
        user_usage: [{"user_name": name, **c._asdict()} for name, c in usage.users.items()],
        shape_usage: [counts._asdict() for counts in usage.shapes],
        join_usage: [counts._asdict() for counts in usage.joins],
        column_readers: [
            reader._asdict()
            | {"column_names": json.dumps(names), "is_complete": is_complete, "last_used_at": at}
            for reader, (names, is_complete, at) in usage.readers.items()
        ],
    }


def _replace(connection: sa.Connection, day: date, tables: Mapping[int, TableDay]) -> None:
    new: dict[sa.Table, list[dict[str, Any]]] = {}
    for table_id, usage in tables.items():
        for part, rows in _rows(usage).items():
            new.setdefault(part, []).extend({"table_id": table_id, "day": day} | r for r in rows)
    for part, rows in new.items():
        connection.execute(part.delete().where(part.c.day == day, part.c.table_id.in_(tables)))
        insert(connection, part, rows)
