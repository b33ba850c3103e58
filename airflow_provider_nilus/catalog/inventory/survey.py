"""One pipeline's look at one source."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import insert
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.tables.events import baselines
from airflow_provider_nilus.catalog.tables.inventory import Change, schema_changes


class SchemaChange(NamedTuple):
    entity_id: int
    change: Change
    column_name: str | None = None
    before: str | None = None
    after: str | None = None


@dataclass(frozen=True)
class Survey:
    catalog: Catalog
    service_id: int
    pipeline_id: int
    started_at: datetime
    baseline: datetime | None  # when the pipeline's first finished survey began
    seen: set[int] = field(default_factory=set)
    written: Counter[str] = field(default_factory=Counter)

    @property
    def is_first(self) -> bool:
        """What a first survey finds is not news, so it records no additions."""
        return self.baseline is None

    def finish(self) -> None:
        if self.is_first:
            key = {"pipeline_id": self.pipeline_id, "service_id": self.service_id}
            with self.catalog.write() as connection:
                if baseline_of(connection, **key) is None:
                    insert(connection, baselines, [key | {"started_at": self.started_at}])

    def is_outdated_by(self, observed_at: datetime | None) -> bool:
        return observed_at is not None and observed_at > self.started_at

    def record(self, connection: sa.Connection, changes: Sequence[SchemaChange]) -> None:
        common = {"noticed_at": self.started_at}
        insert(connection, schema_changes, [change._asdict() | common for change in changes])


def baseline_of(connection: sa.Connection, pipeline_id: int, service_id: int) -> datetime | None:
    query = sa.select(baselines.c.started_at)
    query = query.filter_by(pipeline_id=pipeline_id, service_id=service_id)
    started_at: datetime | None = connection.scalar(query)
    return started_at
