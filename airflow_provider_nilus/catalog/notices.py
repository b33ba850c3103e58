"""Schema changes and new PII in one shape, once for each pipeline that must announce them."""

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import Query, Record
from airflow_provider_nilus.catalog.standing_tags import is_rejected
from airflow_provider_nilus.catalog.tables.base import TEXT
from airflow_provider_nilus.catalog.tables.events import (
    baselines,
    carried_arrivals,
    carried_changes,
    pii_arrivals,
)
from airflow_provider_nilus.catalog.tables.inventory import (
    Change,
    columns,
    entities,
    schema_changes,
    sightings,
)
from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.events import Notice, Topic
from airflow_provider_nilus.model.inventory import TableName

LOGS = {Topic.SCHEMA: schema_changes, Topic.PII: pii_arrivals}
CARRIED = {Topic.SCHEMA: carried_changes, Topic.PII: carried_arrivals}


def carried_notices(topic: Topic) -> sa.Subquery:
    """Those that an event carries. Its columns are those of `owed_notices`."""
    log, carried = _log(topic), CARRIED[topic]
    query = _select(topic, log, carried.c.pipeline_id, carried.c.event_id)
    return query.join(carried, carried.c.change_id == log.c.id).subquery()


def owed_notices(topic: Topic) -> sa.Subquery:
    """Whoever noticed them: those since a pipeline's first inventory, in what it has seen."""
    log, carried = _log(topic), CARRIED[topic]
    is_carried = sa.exists().where(
        carried.c.change_id == log.c.id, carried.c.pipeline_id == baselines.c.pipeline_id
    )
    query = (
        _select(topic, log, baselines.c.pipeline_id, sa.cast(sa.null(), carried.c.event_id.type))
        .join(baselines, baselines.c.service_id == entities.c.service_id)
        .where(log.c.noticed_at > baselines.c.started_at, ~is_carried, ~log.c.is_withdrawn)
        .where(
            sa.exists().where(
                sightings.c.entity_id == entities.c.id,
                sightings.c.pipeline_id == baselines.c.pipeline_id,
            )
        )
    )
    return query.subquery()


def notice_of(row: Record) -> Notice:
    return Notice(
        # SQLite may give a deleted row's number to a new one.
        digest(row.topic, row.change_id, row.noticed_at.isoformat()),
        row.noticed_at,
        row.level,
        TableName(row.database, row.schema, row.name),
        row.column_name,
        row.change,
        row.before,
        row.after,
    )


def _select(
    topic: Topic,
    log: sa.Subquery,
    pipeline_id: sa.ColumnElement[int],
    event_id: sa.ColumnElement[int],
) -> Query:
    return sa.select(
        *entities.c[
            "id", "service_id", "database", "schema", "name", "kind", "dropped_at", "level"
        ],
        log.c.id.label("change_id"),
        *log.c["noticed_at", "column_name", "change", "before", "after"],
        sa.literal(topic.value, TEXT).label("topic"),
        pipeline_id.label("pipeline_id"),
        event_id.label("event_id"),
    ).join_from(log, entities, entities.c.id == log.c.entity_id)


def _log(topic: Topic) -> sa.Subquery:
    if topic is Topic.SCHEMA:
        noted = schema_changes.c
        # A definition may name any table, and whoever may read assets reads their events.
        is_short = noted.change != Change.REDEFINED.value
        return sa.select(
            *noted["id", "entity_id", "noticed_at", "column_name", "change"],
            *(sa.case((is_short, noted[side])).label(side) for side in ("before", "after")),
            sa.false().label("is_withdrawn"),
        ).subquery()
    query = sa.select(
        *pii_arrivals.c["id", "noticed_at"],
        columns.c.table_id.label("entity_id"),
        columns.c.name.label("column_name"),
        sa.literal("tagged", TEXT).label("change"),
        sa.cast(sa.null(), TEXT).label("before"),
        pii_arrivals.c.label.label("after"),
        is_rejected(pii_arrivals).label("is_withdrawn"),
    )
    return query.join_from(pii_arrivals, columns).subquery()
