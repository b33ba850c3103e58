"""Answer lineage cases with the stages' own engine: JSON Lines on stdin, one answer a line."""

import json
import sys
from typing import Any, NamedTuple

from airflow_provider_nilus.model.edges import Write, is_location
from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.sql.replay import replay
from airflow_provider_nilus.sql.results import KnownTable
from airflow_provider_nilus.sql.tracer import Tracer
from tests.support.tracing import lookup_in

Case = dict[str, Any]


class Row(NamedTuple):
    text: str
    database: str | None = None
    schema: str | None = None
    workspace: str | None = None
    connection: int = 1


def tracer_for(case: Case, threads: int = 1) -> Tracer:
    return Tracer(case["dialect"], lookup_in(_tables(case)), threads)


def _tables(case: Case) -> list[KnownTable]:
    return [
        KnownTable(
            TableName(*_stored(case, name).split(".", 2)), tuple(_stored(case, c) for c in columns)
        )
        for name, columns in case["tables"].items()
    ]


def rows_of(case: Case) -> list[Row]:
    """The connection starts in the case's default schema; USE moves it from there."""
    first, *rest = case["statements"] or [""]
    defaults = [
        name and _stored(case, name) for name in (case["default_database"], case["default_schema"])
    ]
    return [Row(first, *defaults), *map(Row, rest)]


def _stored(case: Case, name: str) -> str:
    return name.upper() if case["dialect"] == "snowflake" else name


def answer(case: Case) -> Case:
    current: dict[TableName, list[Write]] = {}
    names, is_whole = [table.name for table in _tables(case)], not case.get("partial_catalog")
    with tracer_for(case) as tracer:
        for replayed in replay(tracer, rows_of(case), lambda _: is_whole, names):
            for write in replayed.trace.writes:
                if write.replaces:
                    current.pop(write.target, None)
                current.setdefault(write.target, []).append(write)
    # The cases name only tables, not stages or paths.
    writes = [w for target, each in current.items() if not is_location(target) for w in each]
    tables = {(str(s), str(w.target)) for w in writes for s in w.sources if not is_location(s)}
    columns = {
        (str(edge.source), f"{write.target}.{edge.column}")
        for write in writes
        for edge in write.edges
        if edge.role.is_direct and not is_location(edge.source.table)
    }
    return {"id": case["id"], "tables": sorted(tables), "columns": sorted(columns)}


if __name__ == "__main__":
    for line in filter(str.strip, sys.stdin):
        print(json.dumps(answer(json.loads(line))))
