"""The catalogs and schemas of a workspace. Their contents are read by `unity` or `hive`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from airflow_provider_nilus.model.errors import SourceError
from airflow_provider_nilus.model.inventory import Container, TableName
from airflow_provider_nilus.model.workspaces import in_workspace
from airflow_provider_nilus.sources.databricks import hive
from airflow_provider_nilus.sources.databricks.routines import read_routines
from airflow_provider_nilus.sources.databricks.selection import VIEWS
from airflow_provider_nilus.sources.databricks.session import DatabricksSession
from airflow_provider_nilus.sources.databricks.spelling import literal
from airflow_provider_nilus.sources.databricks.unity import UnityTables
from airflow_provider_nilus.sources.databricks.workspace import NO_ID, Workspace
from airflow_provider_nilus.sources.protocols import Finding

_BUILT_IN = frozenset({"system", "samples", "__databricks_internal"})


class DatabricksInventory:
    least_grants = "USE CATALOG, USE SCHEMA and SELECT on a catalog"

    def __init__(
        self,
        session: DatabricksSession,
        workspace: Workspace,
        home: str | None,
        workspace_id: str | None,
        *,
        has_unity: bool,
    ) -> None:
        self._session = session
        self._workspace = workspace
        self._left_out = _BUILT_IN - {home}
        self._workspace_id = workspace_id
        self._has_unity = has_unity

    def list_databases(self) -> list[Container]:
        shown = [row[0] for row in self._session.fetch("SHOW CATALOGS")]
        catalogs = {}
        if self._has_unity:
            tags = self._tags("catalog_name", "catalog_tags")
            sql = f"SELECT catalog_name, comment, catalog_owner FROM {VIEWS}.catalogs"
            for name, comment, owner in self._session.fetch(sql):
                catalogs[name] = Container(name, "", comment or None, owner, tags(name))
        for name in filter(hive.holds, shown):
            catalogs[name] = Container(in_workspace(name, self._workspace_id))
        return [catalogs[name] for name in sorted(catalogs.keys() - self._left_out)]

    def list_schemas(self, database: str) -> list[Container]:
        if hive.holds(database):
            schemas = hive.list_schemas(self._session, database)
            if schemas and self._has_unity and not self._workspace_id:
                raise SourceError(NO_ID)  # they could not be told from another workspace's
            return schemas
        ours = f"WHERE catalog_name = {literal(database)}"
        rows = self._session.fetch(
            f"SELECT schema_name, comment, schema_owner FROM {VIEWS}.schemata {ours} "
            "AND schema_name != 'information_schema' ORDER BY schema_name"
        )
        tags = self._tags("schema_name", f"schema_tags {ours}")
        return [
            Container(database, name, comment or None, owner, tags(name))
            for name, comment, owner in rows
        ]

    def read_schemas(
        self, database: str, schemas: Sequence[str], keeps_table: Callable[[TableName], bool]
    ) -> Iterator[Finding]:
        if hive.holds(database):
            yield from hive.read_schemas(self._session, database, schemas, keeps_table)
        else:
            tables = UnityTables(self._session, self._workspace, database)
            yield from tables.read(schemas, keeps_table)
            yield from read_routines(self._session, database, schemas)

    def _tags(self, key: str, view: str) -> Callable[[str], dict[str, str] | None]:
        try:
            rows = self._session.fetch(f"SELECT {key}, tag_name, tag_value FROM {VIEWS}.{view}")
        except SourceError:  # the tags of tables fail with them, and that is reported
            return lambda name: None
        tags: dict[str, dict[str, str]] = defaultdict(dict)
        for name, tag, value in sorted(rows, key=lambda row: row[1]):
            tags[name][tag] = value or ""
        return tags.__getitem__
