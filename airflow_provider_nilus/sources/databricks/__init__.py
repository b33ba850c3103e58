"""A Databricks workspace: Unity Catalog, `hive_metastore`, query history and native lineage."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from airflow_provider_nilus.model.errors import SettingsError, SourceError
from airflow_provider_nilus.model.inventory import Service
from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.model.kinds import SourceKind
from airflow_provider_nilus.sources.databricks.access import DatabricksAccess
from airflow_provider_nilus.sources.databricks.data import DatabricksData
from airflow_provider_nilus.sources.databricks.errors import NO_UNITY_CATALOG
from airflow_provider_nilus.sources.databricks.history import DatabricksHistory
from airflow_provider_nilus.sources.databricks.inventory import DatabricksInventory
from airflow_provider_nilus.sources.databricks.lineage import DatabricksLineage
from airflow_provider_nilus.sources.databricks.session import DatabricksSession
from airflow_provider_nilus.sources.databricks.settings import settings_of
from airflow_provider_nilus.sources.databricks.workspace import NO_ID, Workspace
from airflow_provider_nilus.sources.protocols import Source
from airflow_provider_nilus.sources.quiet import quiet_loggers

# The driver logs the server's messages as errors, and those can echo values.
_SILENT = 100
_LOGGERS = ("databricks.sql", "databricks.sql.unsafe", "urllib3", "thrift", "httpx", "httpcore")


@contextmanager
def connect(job: Job) -> Iterator[Source]:
    settings = settings_of(job.endpoint)
    with (
        quiet_loggers(*_LOGGERS, level=_SILENT),
        closing(Workspace(settings)) as workspace,
        closing(DatabricksSession(settings, workspace, job)) as session,
    ):
        metastore, workspace_id = _metastore(session), workspace.identify()
        sharing_id = workspace_id if metastore else None
        yield Source(
            service=metastore or _lone_workspace(workspace_id),
            dialect="databricks",
            inventory=DatabricksInventory(
                session, workspace, settings.catalog, sharing_id, has_unity=metastore is not None
            ),
            cancel=session.cancel,
            home_database=settings.catalog,
            workspace=sharing_id,
            address=settings.url.host,
            history=DatabricksHistory(session, workspace, sharing_id),
            native_lineage=DatabricksLineage(session) if metastore else None,
            data=DatabricksData(session),
            access=DatabricksAccess(session, workspace),
        )


def _metastore(session: DatabricksSession) -> Service | None:
    """Workspaces that share a metastore share its tables, so they are one service."""
    try:
        [(key,)] = session.fetch("SELECT current_metastore()")
    except SourceError as error:
        if error.code in NO_UNITY_CATALOG:
            return None
        raise
    named = []
    with suppress(SourceError):
        named = session.fetch("SELECT metastore_name FROM system.information_schema.metastores")
    return Service(SourceKind.DATABRICKS, key, named[0][0] if named else key)


def _lone_workspace(workspace_id: str | None) -> Service:
    if workspace_id is None:
        raise SettingsError(NO_ID)
    key = f"workspace-{workspace_id}"
    return Service(SourceKind.DATABRICKS, key, key)
