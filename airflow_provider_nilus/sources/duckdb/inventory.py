"""The inventory of a DuckDB file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.inventory import (
    Column,
    Container,
    ForeignKey,
    Routine,
    Table,
    TableKind,
    TableName,
)
from airflow_provider_nilus.sources.duckdb.schemas import quote, schemas_by_name
from airflow_provider_nilus.sources.duckdb.session import DuckDbSession
from airflow_provider_nilus.sources.duckdb.types import describe_type
from airflow_provider_nilus.sources.protocols import Finding
from airflow_provider_nilus.sources.session import Row

_OURS = "database_name = current_database()"
_DATABASE = f"SELECT database_name, comment FROM system.main.duckdb_databases() WHERE {_OURS}"
_TABLES = f"""
    SELECT table_oid, schema_oid, table_name, comment, NULL FROM system.main.duckdb_tables()
    WHERE {_OURS}
    UNION ALL
    SELECT view_oid, schema_oid, view_name, comment, sql FROM system.main.duckdb_views()
    WHERE {_OURS} AND NOT internal
"""
_COLUMNS = f"""
    SELECT table_oid, column_name, data_type, is_nullable, column_default, comment
    FROM system.main.duckdb_columns() WHERE {_OURS} AND NOT internal
    ORDER BY table_oid, column_index
"""
_KEYS = f"""
    SELECT table_oid, constraint_column_names, referenced_table, referenced_column_names
    FROM system.main.duckdb_constraints()
    WHERE {_OURS} AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY') ORDER BY constraint_index
"""
_MACROS = f"""
    SELECT schema_name, function_name, parameters, parameter_types, macro_definition, comment
    FROM system.main.duckdb_functions() WHERE {_OURS} AND NOT internal
"""
_TABLES_PER_COUNT = 100


class DuckDbInventory:
    least_grants = "read access to the file"

    def __init__(self, session: DuckDbSession) -> None:
        self._session = session
        self._schemas = schemas_by_name(session)

    def list_databases(self) -> list[Container]:
        return [
            Container(name, comment=comment) for name, comment in self._session.fetch(_DATABASE)
        ]

    def list_schemas(self, database: str) -> list[Container]:
        return [Container(database, name, schema.comment) for name, schema in self._schemas.items()]

    def read_schemas(
        self, database: str, schemas: Sequence[str], keeps_table: Callable[[TableName], bool]
    ) -> Iterator[Finding]:
        schema_of = {self._schemas[name].oid: name for name in schemas}
        listed = {
            oid: (TableName(database, schema_of[schema_oid], name), comment, definition)
            for oid, schema_oid, name, comment, definition in self._session.fetch(_TABLES)
            if schema_oid in schema_of
            and keeps_table(TableName(database, schema_of[schema_oid], name))
        }
        row_counts = self._count_rows([name for name, _, sql in listed.values() if sql is None])
        keys: dict[int, list[Row]] = defaultdict(list)
        for oid, *key in self._session.fetch(_KEYS):
            keys[oid].append(key)
        # A foreign key names its target as it was typed, and only within its own schema.
        exact = {(name.schema, name.name.lower()): name for name, _, _ in listed.values()}

        def table(oid: int, columns: tuple[Column, ...] | None) -> Table:
            name, comment, definition = listed.pop(oid)
            return Table(
                name,
                TableKind.TABLE if definition is None else TableKind.VIEW,
                columns,
                definition=definition,
                comment=comment,
                primary_key=next((tuple(own) for own, target, _ in keys[oid] if not target), ()),
                foreign_keys=tuple(_foreign_keys(name, keys[oid], exact)),
                row_count=row_counts.get(name),
            )

        for oid, rows in groupby(self._session.stream(_COLUMNS), itemgetter(0)):
            if oid in listed:
                yield table(oid, tuple(map(_column, rows)))
        yield from (table(oid, None) for oid in list(listed))  # views that were never bound
        yield from self._macros(database, schemas)

    def _count_rows(self, tables: Sequence[TableName]) -> dict[TableName, int]:
        """DuckDB's own estimate ignores deletes, and counting reads no column."""
        counts: dict[TableName, int] = {}
        for batch in batches(tables, _TABLES_PER_COUNT):
            names = (quote(t.database, *self._schemas[t.schema].path, t.name) for t in batch)
            sql = " UNION ALL ".join(
                f"SELECT {n}, count(*) FROM {name}" for n, name in enumerate(names)
            )
            counts |= {batch[n]: count for n, count in self._session.fetch(sql)}
        return counts

    def _macros(self, database: str, schemas: Sequence[str]) -> Iterator[Routine]:
        # DuckDB gives only the last part of a macro's schema; a top-level schema wins a tie.
        deepest_first = sorted(self._schemas.items(), key=lambda item: -len(item[1].path))
        schema_of = {schema.path[-1]: name for name, schema in deepest_first}
        for schema, name, parameters, types, definition, comment in self._session.fetch(_MACROS):
            if schema_of[schema] in schemas:
                typed = (
                    " ".join(filter(None, pair)) for pair in zip(parameters, types, strict=True)
                )
                full_name = TableName(database, schema_of[schema], f"{name}({', '.join(typed)})")
                yield Routine(full_name, "macro", definition, comment)


def _column(row: Row) -> Column:
    _, name, type_, nullable, default, comment = row
    family, fields = describe_type(type_)
    return Column(name, type_, family, nullable, default, comment, fields)


def _foreign_keys(
    table: TableName, keys: Sequence[Row], exact: Mapping[tuple[str, str], TableName]
) -> Iterator[ForeignKey]:
    for own, target, theirs in keys:
        if target:
            name = exact.get((table.schema, target.lower()), table._replace(name=target))
            yield ForeignKey(tuple(own), name, tuple(theirs))
