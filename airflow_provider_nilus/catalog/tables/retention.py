"""How long each source's history is kept, and when it was last pruned."""

import sqlalchemy as sa

from airflow_provider_nilus.catalog.tables.base import metadata, reference
from airflow_provider_nilus.catalog.tables.runs import services

retention = sa.Table(
    "retention",
    metadata,
    reference("service_id", services.name, primary_key=True),
    sa.Column("days", sa.Integer, nullable=False),
    sa.Column("pruned_on", sa.Date, nullable=False),  # today only once it has finished
)
