"""Asset events, and the changes that each carries. A change that none carries is still owed."""

import sqlalchemy as sa

from airflow_provider_nilus.catalog.tables.base import TEXT, Moment, identity, metadata, reference
from airflow_provider_nilus.catalog.tables.inventory import columns, schema_changes
from airflow_provider_nilus.catalog.tables.runs import pipelines, services

# When a pipeline's first inventory of a source began. Nothing up to then is news to it.
baselines = sa.Table(
    "baselines",
    metadata,
    reference("pipeline_id", pipelines.name, primary_key=True),
    reference("service_id", services.name, primary_key=True),
    sa.Column("started_at", Moment, nullable=False),
)

# A row each time that a column gains a label which it had from no origin.
pii_arrivals = sa.Table(
    "pii_arrivals",
    metadata,
    identity(),
    reference("column_id", columns.name, index=True),
    sa.Column("label", TEXT, nullable=False),
    sa.Column("noticed_at", Moment, nullable=False, index=True),
)

events = sa.Table(
    "events",
    metadata,
    identity(),
    sa.Column("key", TEXT, nullable=False, unique=True),
    reference("pipeline_id", pipelines.name, index=True),
    sa.Column("topic", TEXT, nullable=False),
    # The last task that took it, to hand it to Airflow.
    sa.Column("dag_id", TEXT, nullable=False),
    sa.Column("task_id", TEXT, nullable=False),
    sa.Column("run_id", TEXT, nullable=False),
    sa.Column("handed_at", Moment, nullable=False),
    sa.Column("emitted_at", Moment),  # none until it has been read back from Airflow
)


def _carried(name: str, log: sa.Table) -> sa.Table:
    """Not a cursor: a pipeline may come to see an object only after later changes were sent."""
    return sa.Table(
        name,
        metadata,
        reference("change_id", log.name, primary_key=True),
        reference("pipeline_id", pipelines.name, primary_key=True),
        reference("event_id", events.name, index=True),
    )


carried_changes = _carried("carried_changes", schema_changes)
carried_arrivals = _carried("carried_arrivals", pii_arrivals)
