"""The tables of one Unity Catalog catalog, some thousands to a statement."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.errors import SourceError
from airflow_provider_nilus.model.inventory import Table, TableKind, TableName
from airflow_provider_nilus.sources.databricks.details import COLUMNS, Details
from airflow_provider_nilus.sources.databricks.selection import OF_TABLES, VIEWS, Selection
from airflow_provider_nilus.sources.databricks.session import DatabricksSession
from airflow_provider_nilus.sources.databricks.spelling import among, literal, quote
from airflow_provider_nilus.sources.databricks.statistics import add_statistics
from airflow_provider_nilus.sources.databricks.workspace import Workspace
from airflow_provider_nilus.sources.narrowing import Unread, narrowing
from airflow_provider_nilus.sources.protocols import Finding, Gap, Notice

_BATCH_TABLES = 5000
_KINDS = {
    "VIEW": TableKind.VIEW,
    "METRIC_VIEW": TableKind.VIEW,
    "MATERIALIZED_VIEW": TableKind.MATERIALIZED_VIEW,
    "STREAMING_TABLE": TableKind.STREAMING_TABLE,
    "EXTERNAL": TableKind.EXTERNAL_TABLE,
    "EXTERNAL_SHALLOW_CLONE": TableKind.EXTERNAL_TABLE,
    "FOREIGN": TableKind.EXTERNAL_TABLE,
}
_DEFINED = (TableKind.VIEW, TableKind.MATERIALIZED_VIEW, TableKind.STREAMING_TABLE)


class UnityTables:
    def __init__(self, session: DatabricksSession, workspace: Workspace, catalog: str) -> None:
        self._session = session
        self._workspace = workspace
        self._catalog = catalog

    def read(
        self, schemas: Sequence[str], keeps_table: Callable[[TableName], bool]
    ) -> Iterator[Finding]:
        listed: list[TableName] = []
        kept: dict[TableName, Table] = {}
        for found in narrowing(self._list, schemas):
            if isinstance(found, Unread):
                yield from (Gap(schema, str(found.error)) for schema in found.keys)
                continue
            listed.append(found.name)
            if keeps_table(found.name):
                kept[found.name] = found
        yield from add_statistics(self._session, self._workspace, kept)
        selection = Selection(listed)
        for names in batches(sorted(kept), _BATCH_TABLES):
            batch = {name: kept.pop(name) for name in names}
            yield from self._define(batch, selection)
            yield from self._complete(batch, selection)

    def _list(self, schemas: Sequence[str]) -> Iterator[Table]:
        rows = self._session.stream(
            "SELECT table_schema, table_name, table_type, comment, table_owner, created, "
            f"last_altered, data_source_format, storage_path FROM {VIEWS}.tables "
            f"WHERE table_catalog = {literal(self._catalog)} AND {among('table_schema', schemas)}"
        )
        for schema, name, type_, comment, owner, created, altered, format_, location in rows:
            kind = _KINDS.get(type_, TableKind.TABLE)
            stored = {} if kind is TableKind.VIEW else {"format": format_, "location": location}
            yield Table(
                TableName(self._catalog, schema, name),
                kind,
                None,
                comment=comment or None,
                owner=owner,
                properties={k: v for k, v in {"type": type_, **stored}.items() if v},
                created_at=created,
                altered_at=altered,  # of the definition: it says nothing of the rows
            )

    def _define(self, batch: dict[TableName, Table], selection: Selection) -> Iterator[Notice]:
        """Only a view's owner is sure to see its text in `views`; readers may ask one by one."""

        def undefined() -> list[TableName]:
            return [
                n for n, table in batch.items() if table.kind in _DEFINED and not table.definition
            ]

        def read(names: Sequence[TableName]) -> Iterator[tuple[TableName, str | None]]:
            rows = self._session.stream(
                f"SELECT table_schema, table_name, view_definition FROM {VIEWS}.views "
                f"WHERE {selection.condition(names, OF_TABLES)}"
            )
            return ((TableName(self._catalog, schema, name), text) for schema, name, text in rows)

        for row in narrowing(read, undefined(), lambda name: name.schema):
            if isinstance(row, Unread):
                continue
            name, text = row
            if text and name in batch:
                batch[name] = replace(batch[name], definition=text)
        names = undefined()
        for name, text in zip(names, self._session.each(self._show_create, names), strict=True):
            batch[name] = replace(batch[name], definition=text)
        if hidden := undefined():
            yield Notice(
                f"the text of some views is hidden, such as that of {hidden[0]}; "
                "grant SELECT on them"
            )

    def _show_create(self, name: TableName) -> str | None:
        try:
            return str(self._session.fetch(f"SHOW CREATE TABLE {quote(*name)}")[0][0])
        except SourceError:
            return None

    def _complete(self, batch: dict[TableName, Table], selection: Selection) -> Iterator[Finding]:
        details = Details(self._session, selection, list(batch))
        yield from details.notices

        def read(names: Sequence[TableName]) -> Iterator[Table]:
            rows = self._session.stream(
                f"SELECT table_schema, table_name, {COLUMNS} FROM {VIEWS}.columns "
                f"WHERE {selection.condition(names, OF_TABLES)} "
                "ORDER BY table_schema, table_name, ordinal_position"
            )
            for key, columns in groupby(rows, lambda row: row[:2]):
                if (name := TableName(self._catalog, *key)) in batch:
                    table = details.added_to(batch[name], [row[2:] for row in columns])
                    del batch[name]
                    yield table

        for found in narrowing(read, list(batch), lambda name: name.schema):
            if isinstance(found, Unread):
                unread = (name for name in found.keys if name in batch)
                yield from (Gap(name.schema, str(found.error), name.name) for name in unread)
            else:
                yield found
        # Their columns failed, or are not known to the metastore, as a foreign table's may not be.
        yield from (details.added_to(table, []) for table in batch.values())
