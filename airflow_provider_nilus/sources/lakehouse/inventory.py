"""The inventory of an Iceberg catalog: one database, whose schemas are its namespaces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

from airflow_provider_nilus.model.errors import SourceError
from airflow_provider_nilus.model.inventory import Container, Table, TableName
from airflow_provider_nilus.sources.lakehouse.calls import Calls
from airflow_provider_nilus.sources.lakehouse.catalogs import About, Entry, IcebergCatalog
from airflow_provider_nilus.sources.lakehouse.documents import TableMetadata, ViewMetadata
from airflow_provider_nilus.sources.lakehouse.namespaces import (
    NamespaceTree,
    find_namespaces,
    schema_name,
)
from airflow_provider_nilus.sources.lakehouse.tables import describe_table, describe_view
from airflow_provider_nilus.sources.protocols import Finding, Gap, Notice

_LISTINGS_AT_ONCE = 8


class IcebergInventory:
    def __init__(
        self, catalog: IcebergCatalog, calls: Calls, keeps_schema: Callable[[str], bool]
    ) -> None:
        self.least_grants = catalog.least_grants
        self._catalog = catalog
        self._calls = calls
        self._keeps_schema = keeps_schema
        self._undescribed: dict[str, SourceError] = {}

    def list_databases(self) -> list[Container]:
        return [Container(self._catalog.database)]

    def list_schemas(self, database: str) -> list[Container]:
        namespaces = self._tree.by_schema
        schemas = {n: Container(database, n, comment_is_hidden=True) for n in sorted(namespaces)}
        for name, about in self._calls.each(
            lambda name: self._catalog.describe_namespace(namespaces[name]),
            filter(self._keeps_schema, namespaces),
        ):
            if isinstance(about, About):
                schemas[name] = Container(database, name, about.comment, about.owner)
            else:
                self._undescribed[name] = about
        return list(schemas.values())

    def read_schemas(
        self, database: str, schemas: Sequence[str], keeps_table: Callable[[TableName], bool]
    ) -> Iterator[Finding]:
        yield from self._tree.gaps
        if self._undescribed:
            name, error = next(iter(self._undescribed.items()))
            yield Notice(
                f"no comment or owner was read for {len(self._undescribed):,} of the namespaces, "
                f"such as {name}: {error}"
            )
        gaps: dict[str, Gap] = {}
        kept = (entry for entry in self._entries(schemas, gaps) if keeps_table(self._name(entry)))
        for entry, table in self._calls.each(self._load, kept):
            if isinstance(table, SourceError):
                yield Gap(schema_name(entry.namespace), str(table), entry.name)
            else:
                yield table
        yield from gaps.values()

    @cached_property
    def _tree(self) -> NamespaceTree:
        return find_namespaces(self._catalog, self._calls)

    def _entries(self, schemas: Sequence[str], gaps: dict[str, Gap]) -> Iterator[Entry]:
        # Tables and views are granted apart, so either listing can fail alone.
        listings = product(schemas, (self._catalog.list_tables, self._catalog.list_views))
        namespaces = self._tree.by_schema
        for (schema, _), entries in self._calls.each(
            lambda listing: listing[1](namespaces[listing[0]]), listings, _LISTINGS_AT_ONCE
        ):
            if isinstance(entries, SourceError):
                gaps.setdefault(schema, Gap(schema, str(entries)))
            else:
                yield from entries

    def _name(self, entry: Entry) -> TableName:
        return TableName(self._catalog.database, schema_name(entry.namespace), entry.name)

    def _load(self, entry: Entry) -> Table:
        name = self._name(entry)
        if entry.is_view:
            table = describe_view(name, self._catalog.load(entry, ViewMetadata))
        else:
            table = describe_table(name, self._catalog.load(entry, TableMetadata))
        comment, owner = entry.about
        return replace(table, comment=table.comment or comment, owner=table.owner or owner)
