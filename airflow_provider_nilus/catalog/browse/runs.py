"""Each run of a stage, with its report."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Query, Record, select_in
from airflow_provider_nilus.catalog.tables.runs import pipelines, stage_runs
from airflow_provider_nilus.model.errors import NotFoundError, ReplacedError
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.model.scheduler import Scheduler

_ERRORS_OF_SIGNALS = ("stopped by SystemExit", "stopped by KeyboardInterrupt")


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    PARTLY_FAILED = "partly_failed"
    FAILED = "failed"
    KILLED = "killed"
    REPLACED = "replaced"
    RUNNING = "running"
    UNFINISHED = "unfinished"  # running or killed: no scheduler knows of it


@dataclass(frozen=True)
class Run:
    id: int
    pipeline: str
    dag_id: str | None
    run_id: str
    stage: Stage
    outcome: Outcome
    started_at: datetime
    seconds: float | None
    failed_objects: int
    warnings: int
    error: str | None


@dataclass(frozen=True)
class FailedObject:
    object: str
    cause: str


@dataclass(frozen=True)
class RunReport:
    """`failures` names the first hundred of the run's failed objects."""

    run: Run
    service_id: int | None
    run_as: str | None
    read: dict[str, int]
    written: dict[str, int]
    skipped: dict[str, int]
    details: dict[str, int | float | str]
    warnings: list[str]
    failures: list[FailedObject]


@dataclass(frozen=True)
class RunFilter:
    pipeline: str | None = None
    dag_id: str | None = None
    run_id: str | None = None
    stage: Stage | None = None


def list_runs(view: View, scheduler: Scheduler, wanted: RunFilter, paging: Paging) -> Page[Run]:
    """The newest first."""
    conditions = (
        (pipelines.c.name, wanted.pipeline),
        (pipelines.c.dag_id, wanted.dag_id),
        (stage_runs.c.run_id, wanted.run_id),
        (stage_runs.c.stage, wanted.stage),
    )
    query = _runs(view).where(*(field == value for field, value in conditions if value))
    rows = view.rows(query.order_by(stage_runs.c.id.desc()), paging)
    return paging.page([_run(view, scheduler, row) for row in rows])


def runs_by_id(view: View, scheduler: Scheduler, ids: list[int]) -> dict[int, Run]:
    rows = select_in(view.connection, _runs(view), stage_runs.c.id, ids)
    return {row.id: _run(view, scheduler, row) for row in rows}


def run_report(view: View, scheduler: Scheduler, run_id: int) -> RunReport:
    row = view.connection.execute(_runs(view).where(stage_runs.c.id == run_id)).first()
    if row is None:
        raise NotFoundError("the catalog has no such run, or you may not read its DAG")
    report = row.report or {}
    return RunReport(
        _run(view, scheduler, row),
        row.service_id,
        row.run_as,
        read=report.get("read", {}),
        written=report.get("written", {}),
        skipped=report.get("skipped", {}),
        details=report.get("details", {}),
        warnings=report.get("warnings", []),
        failures=[FailedObject(**failure) for failure in report.get("failures", [])],
    )


def pipeline_names(view: View) -> list[str]:
    query = sa.select(pipelines.c.name).where(view.sees_pipeline(pipelines.c.id))
    return sorted(view.connection.scalars(query))


def _runs(view: View) -> Query:
    query = sa.select(stage_runs, pipelines.c.name, pipelines.c.dag_id)
    return query.join_from(stage_runs, pipelines).where(view.sees_pipeline(pipelines.c.id))


def _run(view: View, scheduler: Scheduler, row: Record) -> Run:
    report = row.report or {}
    failed = report.get("failed", 0)
    return Run(
        row.id,
        row.name,
        row.dag_id,
        row.run_id,
        Stage(row.stage),
        _ending(row.error, failed) if row.finished_at else _fate(view, scheduler, row),
        row.started_at,
        report.get("seconds"),
        failed,
        len(report.get("warnings", ())),
        row.error,
    )


def _ending(error: str | None, failed_objects: int) -> Outcome:
    if error is not None and error.startswith(ReplacedError.OPENING):
        return Outcome.REPLACED
    if error is not None:
        return Outcome.KILLED if error in _ERRORS_OF_SIGNALS else Outcome.FAILED
    return Outcome.PARTLY_FAILED if failed_objects else Outcome.SUCCEEDED


def _fate(view: View, scheduler: Scheduler, row: Record) -> Outcome:
    """A run that is killed outright records no end, just like one that is still at work."""
    retried = sa.exists().where(
        stage_runs.c.pipeline_id == row.pipeline_id,
        stage_runs.c.stage == row.stage,
        stage_runs.c.started_at > row.started_at,
        stage_runs.c.run_id == row.run_id,
    )
    if view.connection.scalar(sa.select(retried)):
        return Outcome.KILLED
    is_running = scheduler.is_running(row.dag_id, row.run_id) if row.dag_id else None
    return {True: Outcome.RUNNING, False: Outcome.KILLED, None: Outcome.UNFINISHED}[is_running]
