"""What the login may do, and the GRANT statements that it lacks."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from airflow_provider_nilus.model.access import Access, Trial
from airflow_provider_nilus.model.errors import SourceError
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.queries import DAY
from airflow_provider_nilus.model.workspaces import as_written
from airflow_provider_nilus.sources.databricks import hive, lineage, texts
from airflow_provider_nilus.sources.databricks.history import UNHIDE, finished
from airflow_provider_nilus.sources.databricks.history_api import list_queries
from airflow_provider_nilus.sources.databricks.selection import VIEWS
from airflow_provider_nilus.sources.databricks.session import DatabricksSession
from airflow_provider_nilus.sources.databricks.spelling import literal, quote
from airflow_provider_nilus.sources.databricks.statistics import list_tables
from airflow_provider_nilus.sources.databricks.system_tables import grants_on
from airflow_provider_nilus.sources.databricks.workspace import Workspace

_INVENTORY = (Stage.METADATA,)
_HISTORY = (Stage.LINEAGE, Stage.USAGE)
_TRIED_STATEMENTS = 20


class DatabricksAccess:
    def __init__(self, session: DatabricksSession, workspace: Workspace) -> None:
        self._session = session
        self._workspace = workspace

    def try_inventory(self, databases: Sequence[str]) -> Iterator[Trial]:
        if not databases:
            grants = self._catalog_grants("<catalog>")
            yield Trial("a catalog", _INVENTORY, Access.DENIED, "none is in scope", grants)
        for catalog in databases:
            need, grants = f"tables of {catalog}", self._catalog_grants(catalog)
            try:
                if hive.holds(catalog):
                    hive.list_schemas(self._session, catalog)
                    yield Trial(need, _INVENTORY, Access.GRANTED)
                elif schema := self._schema_with_tables(catalog):
                    yield Trial(need, _INVENTORY, Access.GRANTED)
                    yield self._try_statistics(catalog, schema)
                else:
                    detail = "it is empty, or its tables are hidden"
                    yield Trial(need, _INVENTORY, Access.LIMITED, detail, grants)
            except SourceError as error:
                yield Trial(need, _INVENTORY, Access.DENIED, str(error), grants)

    def try_history(self) -> Iterator[Trial]:
        yield self._try_queries()
        try:
            for table in lineage.TABLES:
                self._session.fetch(f"SELECT event_date FROM system.access.{table} LIMIT 0")
        except SourceError:
            detail = "lineage comes from SQL text alone, and only USE resolves bare table names"
            grants = grants_on(self._session, "access", *lineage.TABLES)
            yield Trial("native lineage", _HISTORY, Access.LIMITED, detail, grants)
        else:
            yield Trial("native lineage", _HISTORY, Access.GRANTED)

    def select_grants(self, database: str, schema: str) -> tuple[str, ...]:
        database = as_written(database)
        to, on = f"TO {quote(self._session.principal)}", f"ON SCHEMA {quote(database, schema)}"
        if hive.holds(database):
            return (f"GRANT USAGE, READ_METADATA, SELECT {on} {to}",)
        return (
            f"GRANT USE CATALOG ON CATALOG {quote(database)} {to}",
            f"GRANT USE SCHEMA {on} {to}",
            f"GRANT SELECT {on} {to}",
        )

    def _catalog_grants(self, catalog: str) -> tuple[str, ...]:
        is_hive = hive.holds(catalog)
        privileges = "USAGE, READ_METADATA" if is_hive else "USE CATALOG, USE SCHEMA, SELECT"
        to = quote(self._session.principal)
        return (f"GRANT {privileges} ON CATALOG {quote(as_written(catalog))} TO {to}",)

    def _schema_with_tables(self, catalog: str) -> str | None:
        """One schema at a time, since a whole catalog may be too much data."""
        schemas = self._session.fetch(
            f"SELECT schema_name FROM {VIEWS}.schemata WHERE catalog_name = {literal(catalog)} "
            "AND schema_name != 'information_schema' ORDER BY schema_name"
        )
        for (schema,) in schemas:
            if self._session.fetch(
                f"SELECT 1 FROM {VIEWS}.tables WHERE table_catalog = {literal(catalog)} "
                f"AND table_schema = {literal(schema)} LIMIT 1"
            ):
                return str(schema)
        return None

    def _try_statistics(self, catalog: str, schema: str) -> Trial:
        need = f"sizes and clustering in {catalog}"
        try:
            next(list_tables(self._workspace, catalog, schema), None)
        except SourceError as error:
            detail = f"{error}; the token needs the unity-catalog scope"
            return Trial(need, _INVENTORY, Access.LIMITED, detail)
        return Trial(need, _INVENTORY, Access.GRANTED)

    def _try_queries(self) -> Trial:
        now = datetime.now(UTC)
        try:
            rows = self._session.fetch(
                f"SELECT statement_text FROM {finished(now - DAY, now + DAY, texts.NOT_USAGE)} "
                f"LIMIT {_TRIED_STATEMENTS}"
            )
        except SourceError:
            grants = grants_on(self._session, "query", "history")
            try:
                next(list_queries(self._workspace, now - timedelta(minutes=1), now), None)
            except SourceError as error:
                return Trial("query history", _HISTORY, Access.DENIED, str(error), grants)
            detail = "only statements on warehouses that the login may view, from the REST API"
            return Trial("query history", _HISTORY, Access.LIMITED, detail, grants)
        if any(texts.is_hidden(text) for (text,) in rows):
            return Trial("query history", _HISTORY, Access.LIMITED, f"text is hidden; {UNHIDE}")
        return Trial("query history", _HISTORY, Access.GRANTED)
