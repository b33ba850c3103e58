"""How far the OpenLineage receiver is behind, as of each source's last attempt."""

from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.overview import source_names
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.tables.publishing import publications, published_events
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.model.publishing import EventKind


@dataclass(frozen=True)
class Publication:
    """`delivered` counts the datasets and jobs that the receiver has as they now are."""

    service_id: int
    source: str
    delivered: int
    owed: int
    sending: bool
    tried_at: datetime | None
    caught_up_at: datetime | None
    error: str | None


@dataclass(frozen=True)
class OwedEvent:
    service_id: int
    kind: EventKind
    namespace: str
    name: str
    table_id: int | None
    refusal: str | None


def list_publications(view: View, paging: Paging) -> Page[Publication]:
    """The sources that a run has published, or tried to."""
    events = published_events.c
    counting = sa.select(events.service_id, sa.func.count(), sa.func.count(events.digest))
    counted = view.connection.execute(counting.where(_visible(view)).group_by(events.service_id))
    counts = {key: (delivered, total - delivered) for key, total, delivered in counted}
    rows = {row.service_id: row for row in view.connection.execute(sa.select(publications))}
    found = [
        Publication(
            key,
            name,
            *counts.get(key, (0, 0)),
            row.held_until is not None and row.held_until > datetime.now(UTC),
            row.tried_at,
            row.caught_up_at,
            row.error,
        )
        for key, name in source_names(view)
        if (row := rows.get(key))
    ]
    return paging.cut(found)


def owed_events(view: View, paging: Paging) -> Page[OwedEvent]:
    """Those that the receiver refused come first."""
    events = published_events.c
    query = (
        sa.select(*events["service_id", "kind", "namespace", "name", "table_id", "error"])
        .where(events.digest.is_(None), _visible(view))
        .order_by(events.error.is_(None), events.name, events.service_id, events.subject)
    )
    rows = view.rows(query, paging)
    return paging.page([OwedEvent(key, EventKind(kind), *rest) for key, kind, *rest in rows])


def _visible(view: View) -> sa.ColumnElement[bool]:
    events = published_events.c
    if view.viewer.is_administrator:
        return sa.true()
    return view.sees(events.table_id) | events.dag_id.in_(view.viewer.readable_dags or ())
