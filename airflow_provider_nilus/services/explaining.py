"""Whether a pipeline touches a table, worked out from its files alone."""

import csv
from collections.abc import Iterator

from airflow_provider_nilus.model.discovery import Discovery
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.model.scope import NameFilter, matches
from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.model.workspaces import as_written
from airflow_provider_nilus.resource import LoadedPipeline
from airflow_provider_nilus.services.plan import addressed_database


def table_named(text: str, loaded: LoadedPipeline) -> TableName:
    """From DATABASE.SCHEMA.TABLE. The database may be left out where nothing depends on it."""
    scope = loaded.pipeline.spec.source.options.scope
    return table_under(text, loaded.discovery, needs_database=bool(scope.databases))


def table_under(text: str, discovery: Discovery, *, needs_database: bool = False) -> TableName:
    """As `table_named`, where only a pipeline's rules are known."""
    parts = next(csv.reader([" ".join(text.splitlines())], delimiter="."))
    needs_database = needs_database or any(rule.databases for rule in discovery.rules)
    if not all(parts) or len(parts) < (3 if needs_database else 2):
        raise SettingsError(
            f"{shown(text)} is not a table's full name; write DATABASE.SCHEMA.TABLE,"
            " with double quotes around a part that has a dot"
        )
    database, *namespace, name = parts if len(parts) > 2 else ["", *parts]
    return TableName(database, ".".join(namespace), name)


def exclusions(loaded: LoadedPipeline, table: TableName) -> Iterator[str]:
    """Each reason why the pipeline leaves the table out."""
    source = loaded.pipeline.spec.source
    scope, database = source.options.scope, as_written(table.database)
    home = addressed_database(source)
    # A {VARIABLE} gets its value only in a run.
    if home and "{" not in home and database and home.strip('"').casefold() != database.casefold():
        yield f"the pipeline's address names the database {home}, and it has no database_filter"
    if table.schema.casefold() == "information_schema":
        yield "system schemas are left out"
    yield from _filtered("database_filter", scope.databases, database)
    yield from _filtered("schema_filter", scope.schemas, table.schema)
    yield from _filtered("table_filter", scope.tables, table.name)
    if exclusion := loaded.discovery.why_excluded(*table):
        yield str(exclusion)


def _filtered(key: str, names: NameFilter, name: str) -> Iterator[str]:
    if excluding := [pattern for pattern in names.excludes if matches(pattern, name)]:
        yield f"the pipeline's {key} excludes {excluding[0]}"
    elif not names.keeps(name):
        yield f"the pipeline's {key} includes only {' or '.join(names.includes)}"
