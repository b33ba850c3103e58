"""The record of each run of a stage."""

from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import Record, upsert
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.tables.runs import pipelines, services, stage_runs
from airflow_provider_nilus.model.inventory import Service
from airflow_provider_nilus.model.job import Job, Turn
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.report import Report


class StageRun(NamedTuple):
    id: int
    pipeline_id: int
    started_at: datetime


def start_run(catalog: Catalog, job: Job, stage: Stage) -> StageRun:
    started_at = datetime.now(UTC)
    # A run from the command line has no DAG, and must not cut the pipeline's tie to one.
    pipeline = {"name": job.pipeline} | ({"dag_id": job.dag_id} if job.dag_id else {})
    with catalog.write() as connection:
        upsert(connection, pipelines, [pipeline], ["name"])
        stored = _pipeline(connection, job)
        pipeline_id = stored.id
        if job.turn and job.turn.replaces and not _has_newer_run(stored, job.turn, job.run_id):
            newest = pipelines.update().values(
                newest_run_id=job.run_id,
                newest_due_at=job.turn.due_at,
                newest_began_at=job.turn.began_at,
            )
            connection.execute(newest.where(pipelines.c.id == pipeline_id))
        record = stage_runs.insert().values(
            pipeline_id=pipeline_id,
            stage=stage.value,
            run_id=job.run_id,
            run_as=job.run_as,
            started_at=started_at,
        )
        run_id = connection.execute(record.returning(stage_runs.c.id)).scalar_one()
    return StageRun(run_id, pipeline_id, started_at)


def replacing_run(catalog: Catalog, job: Job) -> str | None:
    """The id of the run that this started job must give way to."""
    if job.turn is None:
        return None
    with catalog.read() as connection:
        stored = _pipeline(connection, job)
    if not _has_newer_run(stored, job.turn, job.run_id):
        return None
    was_known = job.turn.cleared and stored.newest_began_at < job.turn.began_at
    return None if was_known else str(stored.newest_run_id)


def attach_service(catalog: Catalog, run: StageRun, service: Service) -> int:
    """Note which source the run reached, and give that source's id."""
    row = {"kind": service.kind.value, "key": service.key, "name": service.name}
    same = (services.c.kind == row["kind"]) & (services.c["key"] == service.key)
    with catalog.write() as connection:
        service_id = connection.scalar(sa.select(services.c.id).where(same))
        if service_id is None:
            service_id = connection.scalar(services.insert().values(row).returning(services.c.id))
        _update(connection, run, service_id=service_id)
    return int(service_id)


def note_address(catalog: Catalog, address: str, workspace: str | None) -> None:
    """The first one stays, so that pipelines that differ do not rename what is published."""
    ours = services.c.id == catalog.service_id
    with catalog.write() as connection:
        known = connection.scalar(sa.select(services.c.addresses).where(ours)) or {}
        addresses = {"": address, workspace or "": address} | known
        connection.execute(services.update().where(ours).values(addresses=addresses))


def finish_run(catalog: Catalog, run: StageRun, report: Report, error: str | None) -> None:
    with catalog.write() as connection:
        _update(
            connection, run, finished_at=datetime.now(UTC), report=report.to_json(), error=error
        )


def _pipeline(connection: sa.Connection, job: Job) -> Record:
    return connection.execute(sa.select(pipelines).where(pipelines.c.name == job.pipeline)).one()


def _has_newer_run(pipeline: Record, turn: Turn, run_id: str) -> bool:
    if pipeline.newest_run_id in (None, run_id):
        return False
    return (pipeline.newest_due_at, pipeline.newest_run_id) > (turn.due_at, run_id)


def _update(connection: sa.Connection, run: StageRun, **values: object) -> None:
    connection.execute(stage_runs.update().where(stage_runs.c.id == run.id).values(**values))
