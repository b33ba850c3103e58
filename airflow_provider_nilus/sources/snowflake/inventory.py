"""The inventory of an account: a fixed number of statements for each database."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from airflow_provider_nilus.model.inventory import Column, Container, Table, TableName
from airflow_provider_nilus.sources.narrowing import Unread
from airflow_provider_nilus.sources.protocols import Finding, Gap
from airflow_provider_nilus.sources.snowflake.account import Account
from airflow_provider_nilus.sources.snowflake.columns import ColumnReader
from airflow_provider_nilus.sources.snowflake.details import Details
from airflow_provider_nilus.sources.snowflake.governance import Governance
from airflow_provider_nilus.sources.snowflake.listing import (
    list_routines,
    list_streams,
    list_tables,
)
from airflow_provider_nilus.sources.snowflake.names import quote
from airflow_provider_nilus.sources.snowflake.show import show_all


class SnowflakeInventory:
    def __init__(self, account: Account) -> None:
        self.least_grants = (
            f"the role {quote(account.role)} USAGE on the database and its schemas, and REFERENCES"
            " on their tables and views"
        )
        self._account = account
        self._session = account.session
        self._governance = Governance(account)

    def list_databases(self) -> list[Container]:
        return [
            replace(found, tags=self._governance.container_tags(found.database))
            for found in self._account.databases
        ]

    def list_schemas(self, database: str) -> list[Container]:
        return [
            Container(
                database,
                row["name"],
                row["comment"] or None,
                row["owner"] or None,
                self._governance.container_tags(database, row["name"]),
            )
            for row in show_all(self._session, f"SCHEMAS IN DATABASE {quote(database)}")
            if row["name"] != "INFORMATION_SCHEMA"
        ]

    def read_schemas(
        self, database: str, schemas: Sequence[str], keeps_table: Callable[[TableName], bool]
    ) -> Iterator[Finding]:
        tables: dict[TableName, Table] = {}
        totals: Counter[str] = Counter()
        for found in list_tables(self._session, database, schemas):
            if isinstance(found, Gap):
                yield found
                continue
            totals[found.name.schema] += 1
            if keeps_table(found.name):
                tables[found.name] = found
        if tables:
            yield from self._described(database, tables, totals)
        for stream in list_streams(self._session, database, schemas):
            if isinstance(stream, Gap) or keeps_table(stream.name):
                yield stream
        yield from list_routines(self._session, database, schemas)
        yield from self._governance.notices
        self._governance.notices.clear()

    def _described(
        self, database: str, pending: dict[TableName, Table], totals: Counter[str]
    ) -> Iterator[Finding]:
        governance, schemas = self._governance, sorted(totals)
        details = Details(self._session, governance, database, pending)
        ids = governance.table_ids(database, pending)
        tags = governance.object_tags(database, schemas)
        masked = governance.masked_columns(database, schemas)

        def tags_of(name: TableName) -> dict[str, str] | None:
            """With those of its database and schema, which it inherits in Snowflake too."""
            of_database = governance.container_tags(database)
            of_schema = governance.container_tags(database, name.schema)
            if tags is None or of_database is None or of_schema is None:
                return None
            return of_database | of_schema | tags.get((name.schema, name.name, ""), {})

        def whole(name: TableName, columns: tuple[Column, ...] | None) -> Table:
            table = pending.pop(name)
            more = details.of(table)
            return replace(
                table, columns=columns, tags=tags_of(name), source_id=ids.get(name), **more
            )

        yield from details.notices
        reader = ColumnReader(self._session, database, totals, tags, masked)
        for found in reader.read(list(pending)):
            if isinstance(found, Unread):
                for name in filter(pending.__contains__, found.keys):
                    yield whole(name, None)
                    yield Gap(name.schema, f"its columns were not read: {found.error}", name.name)
            elif found[0] in pending:
                yield whole(*found)
        yield from (whole(name, None) for name in list(pending))  # such as views that are broken
