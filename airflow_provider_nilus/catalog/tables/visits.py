"""When the stages that read rows last came to each table."""

import sqlalchemy as sa

from airflow_provider_nilus.catalog.tables.base import JSON, TEXT, Moment, metadata, reference
from airflow_provider_nilus.catalog.tables.inventory import entities

visits = sa.Table(
    "visits",
    metadata,
    reference("table_id", entities.name, primary_key=True),
    sa.Column("stage", TEXT, primary_key=True),
    # Failures count too, or a table that always times out would always be first in line.
    sa.Column("visited_at", Moment, nullable=False),
    sa.Column("read_at", Moment),
    sa.Column("signature", TEXT),  # of the table as it was read; none: read it again
    sa.Column("settings", JSON),  # by pipeline, a digest of those that it was read with since
)
