"""Sources, the pipelines that read them, and each run of a stage."""

import sqlalchemy as sa

from airflow_provider_nilus.catalog.tables.base import (
    JSON,
    TEXT,
    Moment,
    identity,
    metadata,
    reference,
)

services = sa.Table(
    "services",
    metadata,
    identity(),
    sa.Column("kind", TEXT, nullable=False),
    sa.Column("key", TEXT, nullable=False),
    sa.Column("name", TEXT, nullable=False),
    # The account or host by which each workspace was first reached; under "", the first of all.
    sa.Column("addresses", JSON),
    sa.UniqueConstraint("kind", "key"),
)

pipelines = sa.Table(
    "pipelines",
    metadata,
    identity(),
    sa.Column("name", TEXT, nullable=False, unique=True),
    sa.Column("dag_id", TEXT),
    # The newest of the runs that replace older ones.
    sa.Column("newest_run_id", TEXT),
    sa.Column("newest_due_at", Moment),
    sa.Column("newest_began_at", Moment),
)

stage_runs = sa.Table(
    "stage_runs",
    metadata,
    identity(),
    reference("pipeline_id", "pipelines"),
    reference("service_id", "services", nullable=True),  # none if the run could not connect
    sa.Column("stage", TEXT, nullable=False),
    sa.Column("run_id", TEXT, nullable=False),
    sa.Column("run_as", TEXT),
    sa.Column("started_at", Moment, nullable=False),
    sa.Column("finished_at", Moment),  # none while it runs, and if it was killed
    sa.Column("error", TEXT),
    sa.Column("report", JSON),
    sa.Index(None, "pipeline_id", "stage", "started_at"),
)
