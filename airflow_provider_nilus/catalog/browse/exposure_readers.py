"""Who read the columns that hold personal data, as opposed to merely their tables."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from functools import lru_cache

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.exposure_places import Place
from airflow_provider_nilus.catalog.browse.tables import TableRef
from airflow_provider_nilus.catalog.browse.tasks import sees_dag, task_name
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Record, select_in
from airflow_provider_nilus.catalog.tables.usage import column_readers


class Saw(StrEnum):
    """The worst comes first."""

    COLUMN = "column"  # a statement named a column that holds it
    UNKNOWN = "unknown"  # none did, but some could not be traced to their columns
    OTHER_COLUMNS = "other_columns"


@dataclass(frozen=True)
class Reader:
    """A user or a task, and one table. With no name at all, those whom history does not name."""

    user: str
    dag_id: str
    task_id: str
    model: str
    table: TableRef
    saw: Saw
    columns: list[str]  # those that hold it
    days: int  # on which `saw` is true, as is the time below
    last_read_at: datetime

    @property
    def name(self) -> str:
        return self.user or task_name(self.dag_id, self.task_id, self.model)


def readers_of(
    view: View, places: Sequence[Place], audited: set[int], since: date
) -> dict[str, list[Reader]]:
    """The worst first, then the latest. Users are named only for the tables in `audited`."""
    tables = {place.table.id: place.table for place in places}
    read = column_readers.c
    key = read["table_id", "user_name", "dag_id", "task_id", "model", "column_names", "is_complete"]
    query = sa.select(*key, sa.func.count(), sa.func.max(read.last_used_at)).group_by(*key)
    is_no_task = (read.dag_id == "") & (read.task_id == "") & (read.model == "")
    query = query.where(read.day >= since, is_no_task | sees_dag(view, read.dag_id))
    sets: dict[tuple[int, str, str, str, str], list[Record]] = defaultdict(list)
    for row in select_in(view.connection, query, read.table_id, sorted(tables)):
        if row[0] in audited or not row[1]:
            sets[row[0], row[1], row[2], row[3], row[4]].append(row)
    was_read = {table_id for table_id, *_ in sets}
    held: dict[int, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for place in places:
        if place.table.id in was_read:
            held[place.table.id][place.label].add(place.column)
    readers: dict[str, list[Reader]] = defaultdict(list)
    for (table_id, user, dag_id, task_id, model), rows in sets.items():
        for label, columns in held[table_id].items():
            reader = Reader(user, dag_id, task_id, model, tables[table_id], *_seen(rows, columns))
            readers[label].append(reader)
    return {label: list(_in_order(found)) for label, found in readers.items()}


def _seen(rows: Sequence[Record], held: set[str]) -> tuple[Saw, list[str], int, datetime]:
    hits = [row for row in rows if not held.isdisjoint(_names(row[5]))]
    unsure = [row for row in rows if not row[6]]
    saw = Saw.COLUMN if hits else Saw.UNKNOWN if unsure else Saw.OTHER_COLUMNS
    telling = hits or unsure or rows
    columns = sorted({name for row in hits for name in held & _names(row[5])})
    return saw, columns, sum(row[7] for row in telling), max(row[8] for row in telling)


@lru_cache(1024)
def _names(stored: str) -> frozenset[str]:
    return frozenset(json.loads(stored))


def _in_order(readers: list[Reader]) -> Iterator[Reader]:
    readers.sort(key=lambda r: (r.last_read_at, r.user, r.name, r.table.id), reverse=True)
    return (reader for saw in Saw for reader in readers if reader.saw is saw)
