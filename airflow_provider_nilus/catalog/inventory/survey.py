"""One pipeline's look at one source."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import insert
from airflow_provider_nilus.catalog.database import Catalog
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
    is_first: bool  # what a first survey finds is not news, so it records no additions
    seen: set[int] = field(default_factory=set)
    written: Counter[str] = field(default_factory=Counter)

    def is_outdated_by(self, observed_at: datetime | None) -> bool:
        return observed_at is not None and observed_at > self.started_at

    def record(self, connection: sa.Connection, changes: Sequence[SchemaChange]) -> None:
        common = {"noticed_at": self.started_at}
        insert(connection, schema_changes, [change._asdict() | common for change in changes])
