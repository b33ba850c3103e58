"""What the OpenLineage receiver has of each source. No event is stored: each is made anew."""

import sqlalchemy as sa

from airflow_provider_nilus.catalog.tables.base import JSON, TEXT, Moment, metadata, reference
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.catalog.tables.runs import services

publications = sa.Table(
    "publications",
    metadata,
    reference("service_id", services.name, primary_key=True),
    sa.Column("receiver", TEXT),  # a digest of its settings, without the secrets
    sa.Column("holder", TEXT),  # one process publishes a source at a time
    sa.Column("held_until", Moment),
    sa.Column("asked_again", sa.Boolean, nullable=False),  # by one that found it held
    sa.Column("tried_at", Moment),
    sa.Column("caught_up_at", Moment),
    sa.Column("error", TEXT),
)

published_events = sa.Table(
    "published_events",
    metadata,
    reference("service_id", services.name, primary_key=True),
    sa.Column("subject", TEXT, primary_key=True),  # a digest of the next three
    sa.Column("kind", TEXT, nullable=False),
    sa.Column("namespace", TEXT, nullable=False),
    sa.Column("name", TEXT, nullable=False),
    reference("table_id", entities.name, nullable=True, index=True),
    sa.Column("dag_id", TEXT),
    sa.Column("facets", JSON, nullable=False),  # the names of those that the receiver may have
    sa.Column("digest", TEXT),  # of what it is known to have; none: an event is owed
    sa.Column("basis", TEXT),  # a digest of all that it was made from
    sa.Column("error", TEXT),  # why it refused this one
)
