"""An Apache Iceberg catalog. It has an inventory only.

Settings take pyiceberg's names, but its catalog classes are not used: they set no time limits, ask
for storage credentials, obey a table's own properties and refuse tables with newer types.
"""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.sources.lakehouse.access import IcebergAccess
from airflow_provider_nilus.sources.lakehouse.calls import Calls
from airflow_provider_nilus.sources.lakehouse.catalogs import open_iceberg
from airflow_provider_nilus.sources.lakehouse.inventory import IcebergInventory
from airflow_provider_nilus.sources.lakehouse.settings import Settings
from airflow_provider_nilus.sources.protocols import Source
from airflow_provider_nilus.sources.quiet import quiet_loggers

# Their warnings too quote URLs and servers' answers.
_CLIENTS = ("azure", "botocore", "google", "psycopg", "pyiceberg", "thrift", "urllib3")


@contextmanager
def connect(job: Job) -> Iterator[Source]:
    calls = Calls()
    with (
        quiet_loggers(*_CLIENTS, level=logging.CRITICAL),
        closing(open_iceberg(Settings(job), calls)) as catalog,
    ):
        scope = job.scope.under(job.discovery)
        inventory = IcebergInventory(catalog, calls, partial(scope.keeps_schema, catalog.database))
        access = IcebergAccess(inventory, scope)
        try:
            yield Source(catalog.service, "databricks", inventory, calls.cancel, access=access)
        finally:
            calls.cancel()
