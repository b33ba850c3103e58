"""Prune history. What people wrote, and the newest record of each thing, stay."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import Row, upsert
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.deleting import (
    Condition,
    delete_entities,
    delete_rows,
    in_batches,
    with_key,
)
from airflow_provider_nilus.catalog.lineage_writes import IS_UNCITED
from airflow_provider_nilus.catalog.tables.coverage import coverage
from airflow_provider_nilus.catalog.tables.edits import edit_log
from airflow_provider_nilus.catalog.tables.events import (
    carried_arrivals,
    carried_changes,
    events,
    pii_arrivals,
)
from airflow_provider_nilus.catalog.tables.inventory import Level, columns, entities, schema_changes
from airflow_provider_nilus.catalog.tables.lineage import edge_statements, edge_targets, edges
from airflow_provider_nilus.catalog.tables.profiles import table_profiles
from airflow_provider_nilus.catalog.tables.retention import retention
from airflow_provider_nilus.catalog.tables.runs import stage_runs
from airflow_provider_nilus.catalog.tables.usage import (
    DAILY_TABLES,
    shape_texts,
    table_usage,
    task_usage,
)
from airflow_provider_nilus.catalog.tables.watches import feeds
from airflow_provider_nilus.model.lineage import EdgeState
from airflow_provider_nilus.model.queries import DAY, Feed, midnight
from airflow_provider_nilus.model.retention import DEFAULT_RETENTION_DAYS, first_kept_day

# After this long, any pipeline prunes a source that its own have left alone.
_UNTENDED = 7 * DAY


def first_day_to_read(connection: sa.Connection, service_id: int, feed: Feed) -> date:
    """Earlier days would only be pruned again, so they are neither read nor called covered.

    Lineage has no such day: its edges do not expire by age, and it keeps its small coverage,
    by which they lapse.
    """
    if feed is not Feed.COUNTS:
        return date.min
    days = connection.scalar(sa.select(retention.c.days).filter_by(service_id=service_id))
    return first_kept_day(datetime.now(UTC).date(), days or DEFAULT_RETENTION_DAYS)


def prune(catalog: Catalog, days: int | None, today: date) -> Counter[str]:
    """Prune the catalog's service once a day, and untended ones too. Counts what went.

    Without `days` a service keeps the retention that it has, so that a run from a machine that
    lacks the setting erases nothing early.
    """
    with catalog.read() as connection:
        stored = {row.service_id: row for row in connection.execute(sa.select(retention))}
    due = {key: row.days for key, row in stored.items() if row.pruned_on < today - _UNTENDED}
    own = stored.get(catalog.service_id)
    own_days = days or (own.days if own else DEFAULT_RETENTION_DAYS)
    if own is None or (own.days, own.pruned_on) != (own_days, today):
        due[catalog.service_id] = own_days
    pruned: Counter[str] = Counter()
    for service_id, kept in due.items():
        pruned.update(_prune(catalog.for_service(service_id), days or kept, today))
    return +pruned


def _prune(catalog: Catalog, days: int, today: date) -> dict[str, int]:
    service_id, first_day = catalog.service_id, first_kept_day(today, days)
    cutoff = midnight(first_day)

    def ours(entity_id: sa.ColumnElement[int]) -> Condition:
        owner = entities.alias()
        return sa.exists().where(owner.c.id == entity_id, owner.c.service_id == service_id)

    def old(entity_id: sa.Column[int], moment: sa.Column[datetime]) -> int:
        table, later = moment.table, moment.table.alias()
        is_outdated = sa.exists().where(
            later.c[entity_id.name] == entity_id, later.c[moment.name] > moment
        )
        return delete_rows(catalog, table, (moment < cutoff) & ours(entity_id) & is_outdated)

    # Coverage goes before usage, so that no day is ever shown as read and unused.
    with catalog.write() as connection:
        begun = {"service_id": service_id, "days": days, "pruned_on": today - DAY}
        upsert(connection, retention, [begun], ["service_id"])
        of_usage = coverage.delete().filter_by(service_id=service_id, feed=Feed.COUNTS.value)
        covered = connection.execute(of_usage.where(coverage.c.day < first_day)).rowcount

    old_usage = (table_usage.c.day < first_day) & ours(table_usage.c.table_id)
    # Lineage stores these too, on days for which there is no usage.
    old_tasks = (task_usage.c.day < first_day) & ours(task_usage.c.table_id)
    old_texts = (shape_texts.c.service_id == service_id) & (shape_texts.c.last_day < first_day)
    lapsed = (edges.c.state == EdgeState.LAPSED.value) & (edges.c.last_seen < cutoff)
    edited = sa.exists().where(edit_log.c.column_id == columns.c.id)
    old_columns = (columns.c.dropped_at < cutoff) & ~edited & ours(columns.c.table_id)
    runs = stage_runs.c
    old_runs = (runs.started_at < cutoff) & (
        (runs.service_id == service_id) | runs.service_id.is_(None)
    )
    is_ours = sa.exists().where(
        columns.c.id == pii_arrivals.c.column_id,
        columns.c.table_id == entities.c.id,
        entities.c.service_id == service_id,
    )
    # What an event carries would be owed again without it.
    spent = sa.and_(
        events.c.handed_at < cutoff,
        *(
            ~sa.exists().where(c.c.event_id == events.c.id)
            for c in (carried_changes, carried_arrivals)
        ),
    )
    pruned = {
        "covered days": covered,
        "table days": in_batches(catalog, table_usage, old_usage, _delete_table_days),
        "task days": delete_rows(catalog, task_usage, old_tasks),
        "statement texts": delete_rows(catalog, shape_texts, old_texts),
        "schema changes": old(schema_changes.c.entity_id, schema_changes.c.noticed_at),
        "profiles": old(table_profiles.c.table_id, table_profiles.c.profiled_at),
        "lapsed edges": delete_rows(catalog, edges, lapsed & ours(edges.c.target_id)),
        "dropped columns": delete_rows(catalog, columns, old_columns),
        "dropped objects": sum(
            delete_entities(catalog, _long_dropped(service_id, level, cutoff))
            for level in reversed(Level)
        ),
        "PII arrivals": delete_rows(
            catalog, pii_arrivals, (pii_arrivals.c.noticed_at < cutoff) & is_ours
        ),
        "events": delete_rows(catalog, events, spent),
        "runs": delete_superseded_runs(catalog, old_runs),
    }
    delete_rows(catalog, feeds, (feeds.c.last_day < first_day) & ours(feeds.c.source_id))
    uncited = IS_UNCITED & ours(edge_statements.c.target_id)
    pruned["statement texts"] += delete_rows(catalog, edge_statements, uncited)
    with catalog.write() as connection:
        finished = retention.update().filter_by(service_id=service_id, days=days)
        connection.execute(finished.values(pruned_on=today))
    return pruned


def _delete_table_days(connection: sa.Connection, keys: Sequence[Row]) -> int:
    for part in DAILY_TABLES:
        connection.execute(part.delete().where(with_key(part, ("table_id", "day"))), keys)
    return len(keys)


def _long_dropped(service_id: int, level: Level, cutoff: datetime) -> Condition:
    """Unless a person wrote on it, statements still name it, or its drop broke a live object."""
    own, other = entities.c, entities.alias()
    reasons_to_stay = [
        edit_log.c.table_id == own.id,
        table_usage.c.table_id == own.id,
        (edge_targets.c.target_id == own.id) & (edge_targets.c.written_at >= cutoff),
        sa.and_(
            edges.c.source_id == own.id,
            other.c.id == edges.c.target_id,
            other.c.dropped_at.is_(None),
        ),
    ]
    if level in (Level.DATABASE, Level.SCHEMA):
        inside = sa.and_(
            other.c.service_id == service_id,
            other.c.level.in_([each.value for each in Level if each is not level]),
            other.c.database == own.database,
        )
        same_schema = other.c.schema == own.schema
        reasons_to_stay.append(inside & same_schema if level is Level.SCHEMA else inside)
    return sa.and_(
        own.service_id == service_id,
        own.level == level.value,
        own.dropped_at < cutoff,
        *(~sa.exists().where(reason).correlate(entities) for reason in reasons_to_stay),
    )


def delete_superseded_runs(catalog: Catalog, condition: Condition) -> int:
    """Keeps each stage's newest run and newest success, for each pipeline and source."""
    runs, later = stage_runs.c, stage_runs.alias().c
    is_superseded = sa.exists().where(
        later.pipeline_id == runs.pipeline_id,
        later.stage == runs.stage,
        later.started_at > runs.started_at,
        (later.service_id == runs.service_id) | runs.service_id.is_(None),
        (later.finished_at.is_not(None) & later.error.is_(None))
        | runs.finished_at.is_(None)
        | runs.error.is_not(None),
    )
    # Runs are written under the lock of no service.
    return delete_rows(catalog.for_service(0), stage_runs, condition & is_superseded)
