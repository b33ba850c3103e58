"""What each pipeline has announced as Asset events, and what it still owes."""

from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.filters import matching
from airflow_provider_nilus.catalog.browse.remembering import remembered
from airflow_provider_nilus.catalog.browse.tables import TableRef, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Record
from airflow_provider_nilus.catalog.notices import carried_notices, notice_of, owed_notices
from airflow_provider_nilus.catalog.tables.events import baselines, events
from airflow_provider_nilus.catalog.tables.inventory import Level
from airflow_provider_nilus.catalog.tables.runs import pipelines
from airflow_provider_nilus.model.events import Delivery, Topic, asset_name
from airflow_provider_nilus.model.paging import Page, Paging

# Without a range to look up, SQLite passes over the index on time, and sorts the whole log.
_ALL_TIME = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Announcement:
    """One change, for one pipeline. The fields from `event_id` on are null while it is owed."""

    id: str
    noticed_at: datetime
    pipeline: str
    topic: Topic
    asset: str
    state: Delivery
    level: Level
    object: TableRef
    column: str | None
    change: str
    before: str | None
    after: str | None
    event_id: str | None
    dag_id: str | None
    task_id: str | None
    run_id: str | None
    emitted_at: datetime | None


@remembered(8)
def list_announcements(
    view: View,
    paging: Paging,
    *,
    pipeline: str | None = None,
    table_id: int | None = None,
    topic: Topic | None = None,
    state: Delivery | None = None,
) -> Page[Announcement]:
    """The newest first. A pipeline announces only what it has seen, so its readers see all that."""

    def newest(notices: sa.Subquery) -> sa.Subquery:
        """Each kind is cut before they are merged, so that the log's index can end the search."""
        query = (
            sa.select(notices, pipelines.c.name.label("pipeline"))
            .add_columns(*events.c["key", "dag_id", "task_id", "run_id", "emitted_at"])
            # The sum keeps the planner from going through all that one pipeline has seen.
            .join_from(notices, pipelines, pipelines.c.id == notices.c.pipeline_id + 0)
            .outerjoin(events, events.c.id == notices.c.event_id)
            .where(view.sees_pipeline(pipelines.c.id))
            .order_by(notices.c.noticed_at.desc(), *notices.c["change_id", "pipeline_id"])
        )
        wanted = (pipelines.c.name, pipeline), (notices.c.id, table_id)
        query = query.where(*matching(*wanted))
        if table_id is None:
            query = query.where(notices.c.noticed_at.between(*_ALL_TIME))
        if state in (Delivery.EMITTED, Delivery.UNCONFIRMED):
            query = query.where(events.c.emitted_at.is_(None) == (state is Delivery.UNCONFIRMED))
        return query.limit(paging.offset + paging.rows_to_fetch).subquery()

    merged = sa.union_all(*(sa.select(newest(each)) for each in _notices(topic, state))).subquery()
    order = merged.c.noticed_at.desc(), *merged.c["topic", "change_id", "pipeline_id"]
    query = sa.select(merged).order_by(*order)
    return paging.page([_announcement(view, row) for row in view.rows(query, paging)])


def announcing_pipelines(view: View) -> list[str]:
    """Those that have made their first inventory."""
    query = sa.select(pipelines.c.name).join(baselines).where(view.sees_pipeline(pipelines.c.id))
    return sorted(set(view.connection.scalars(query)))


def _notices(topic: Topic | None, state: Delivery | None) -> list[sa.Subquery]:
    kinds = [owed_notices] if state is Delivery.OWED else [carried_notices]
    if state is None:
        kinds.append(owed_notices)
    topics = [topic] if topic else list(Topic)
    return [kind(each) for kind in kinds for each in topics]


def _announcement(view: View, row: Record) -> Announcement:
    notice, topic = notice_of(row), Topic(row.topic)
    handed = Delivery.EMITTED if row.emitted_at else Delivery.UNCONFIRMED
    # Hand-written DAGs can share a pipeline's name.
    is_named = view.viewer.is_administrator or row.dag_id in (view.viewer.readable_dags or ())
    dag_id, task_id, run_id = (row.dag_id, row.task_id, row.run_id) if is_named else (None,) * 3
    return Announcement(
        notice.id,
        notice.noticed_at,
        row.pipeline,
        topic,
        asset_name(row.pipeline, topic),
        handed if row.key else Delivery.OWED,
        Level(notice.level),
        table_ref(row),
        notice.column,
        notice.change,
        notice.before,
        notice.after,
        row.key,
        dag_id,
        task_id,
        run_id,
        row.emitted_at,
    )
