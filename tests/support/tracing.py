"""A small inventory, and short ways to trace statements against it."""

from collections import defaultdict
from typing import NamedTuple

from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.sql.replay import replay
from airflow_provider_nilus.sql.results import KnownTable, lowered

TABLES = {
    "db.s.orders": "id cust amount status at",
    "db.s.people": "cust name email tags address",
    "db.s.refunds": "id amount reason",
    "db.s.events": "id body",
    "db.s.staff": "id boss name",
    "db.s.wide": "id q1 q2 r1 r2",
    "db.s.out": "a b",
    "db.s.out2": "a b",
    "db.s.out3": "a b c",
    "db.s.pair": "a b",
    "db.s.prefs": "id settings labels",
    "db.s.entries": "id key value",
    "db.old.orders": "id total",
    "db.public.orders": "id price",
    "db.public.rates": "id rate",
    "other.s.orders": "key price",
}
MAPS = {"db.s.prefs": ("settings",)}


class Row(NamedTuple):
    text: str
    connection: int | None = 1
    database: str | None = None
    schema: str | None = None
    workspace: str | None = None


def stored(name, dialect):
    return name.upper() if dialect == "snowflake" else name


def lookup_in(tables):
    """A lookup over tables held in memory."""
    index = defaultdict(list)
    for table in tables:
        index[lowered(table.name)].append(table)
    return lambda name: index.get(name, ())


def lookup(dialect):
    return lookup_in(
        KnownTable(
            TableName(*stored(name, dialect).split(".")),
            tuple(stored(columns, dialect).split()),
            MAPS.get(name),
        )
        for name, columns in TABLES.items()
    )


def traces(tracer, *statements, listed=False):
    """Replay one connection that starts in db.s."""
    start = Row("", 1, stored("db", tracer.dialect), stored("s", tracer.dialect))
    rows = [start, *(Row(each) if isinstance(each, str) else each for each in statements)]
    return [replayed.trace for replayed in replay(tracer, rows, lambda _: listed)][1:]


def short(name):
    return str(name).lower().removeprefix("db.").removeprefix("s.")


def standing(found):
    """The writes that no later one replaced."""
    writes = []
    for write in (write for trace in found for write in trace.writes):
        writes = [each for each in writes if not (write.replaces and each.target == write.target)]
        writes.append(write)
    return writes


def column_edges(found):
    return {
        f"{short(edge.source)} -> {short(write.target)}.{edge.column.lower()}"
        for write in standing(found)
        for edge in write.edges
        if edge.role.is_direct
    }


def table_edges(found):
    return {
        f"{short(source)} -> {short(write.target)}"
        for write in standing(found)
        for source in write.sources
    }
