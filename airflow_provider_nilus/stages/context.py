"""What a stage works with."""

from dataclasses import dataclass
from datetime import datetime

from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.lookup import KnownTable, sighted_tables
from airflow_provider_nilus.model.errors import NothingDoneError
from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.model.progress import Progress
from airflow_provider_nilus.model.report import Report
from airflow_provider_nilus.model.scope import Scope
from airflow_provider_nilus.sources.protocols import Source


def scope_of(job: Job, source: Source) -> Scope:
    return job.scope.at_home(source.home_database, source.workspace).under(job.discovery)


@dataclass(frozen=True)
class StageContext:
    job: Job
    source: Source
    catalog: Catalog
    report: Report
    service_id: int
    pipeline_id: int
    started_at: datetime  # the age of all evidence that this run gathers
    progress: Progress

    @property
    def scope(self) -> Scope:
        return scope_of(self.job, self.source)

    def tables_in_scope(self) -> list[KnownTable]:
        """The live tables and views that this run covers. With none, the stage fails."""
        with self.catalog.read() as connection:
            sighted = sighted_tables(connection, self.service_id, self.pipeline_id)
        if not sighted:
            raise NothingDoneError(
                f"the catalog has no table from {self.job.pipeline}; run its metadata stage first"
            )
        scope = self.scope
        if tables := [table for table in sighted if scope.keeps(table.name)]:
            return tables
        raise NothingDoneError(
            f"none of the {len(sighted):,} tables of {self.job.pipeline} is in this run's scope; "
            "check its filters, discovery rules and table pattern"
        )
