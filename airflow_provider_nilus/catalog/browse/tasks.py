"""Which tasks write and read which tables, by what their statements say of themselves."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Query, Record, select_in
from airflow_provider_nilus.catalog.tables.usage import task_usage


@dataclass(frozen=True)
class TaskUse:
    """One task's use of one table. A part of its name that the statements left out is empty."""

    dag_id: str
    task_id: str
    model: str  # dbt's node id
    reads: int  # direct and through views
    writes: int
    seconds: float | None  # spent on building the table
    last_used_at: datetime
    last_run_id: str | None

    @property
    def name(self) -> str:
        return task_name(self.dag_id, self.task_id, self.model)


def task_name(dag_id: str, task_id: str, model: str) -> str:
    return " / ".join(part for part in (dag_id, task_id, model) if part)


def sees_dag(view: View, dag_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """A DAG that this Airflow does not have is readable by none but administrators."""
    dags = view.viewer.readable_dags
    return sa.true() if dags is None else dag_id.in_(sorted(dags))


def tasks_of(view: View, table_ids: Iterable[int], since: date) -> dict[int, list[TaskUse]]:
    """Writers first, then the busiest. A table without a task that the viewer sees is left out."""
    found: dict[int, list[TaskUse]] = {}
    key = task_usage.c.table_id
    for row in select_in(view.connection, _totals(view, since), key, table_ids):
        found.setdefault(row.table_id, []).append(_task_use(row))
    for uses in found.values():
        uses.sort(key=lambda use: (-use.writes, -use.reads, use.name))
    return found


def _visible(view: View, since: date) -> sa.ColumnElement[bool]:
    used = task_usage.c
    # A dbt model outside any DAG is named after the table that it builds, which may be hidden.
    is_own_model = (used.dag_id == "") & (used.writes > 0)
    return (
        (used.day >= since)
        & view.sees(used.table_id)
        & (sees_dag(view, used.dag_id) | is_own_model)
    )


def _totals(view: View, since: date) -> Query:
    used, newest = task_usage.c, task_usage.alias("newest")
    key = used["table_id", "dag_id", "task_id", "model"]
    last_run = sa.select(newest.c.last_run_id).where(*(newest.c[c.name] == c for c in key))
    return (
        sa.select(
            *key,
            sa.cast(sa.func.sum(used.reads), sa.BigInteger).label("reads"),
            sa.cast(sa.func.sum(used.writes), sa.BigInteger).label("writes"),
            sa.func.sum(used.seconds).label("seconds"),
            sa.func.max(used.last_used_at).label("last_used_at"),
            last_run.order_by(newest.c.day.desc()).limit(1).scalar_subquery().label("last_run_id"),
        )
        .where(_visible(view, since))
        .group_by(*key)
    )


def _task_use(row: Record) -> TaskUse:
    return TaskUse(*row[1:9])
