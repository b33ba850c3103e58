"""Schedules and the states of runs, from Airflow's database."""

from datetime import datetime
from pathlib import Path
from threading import Lock
from urllib.parse import quote

import pendulum
import sqlalchemy as sa
from airflow.models.dag import DagModel, DagTag
from airflow.models.dagcode import DagCode
from airflow.models.dagrun import DagRun
from airflow.models.serialized_dag import SerializedDagModel
from airflow.models.taskinstance import TaskInstance
from airflow.timetables.base import DataInterval, TimeRestriction
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState
from cachetools import TTLCache, cached

from airflow_provider_nilus.factory.compat import yaml_files
from airflow_provider_nilus.model.scheduler import Scheduler, StoredFile
from airflow_provider_nilus.provider_info import DAG_TAG
from airflow_provider_nilus.resource import SUFFIXES


class AirflowScheduler(Scheduler):
    @cached(TTLCache(4096, ttl=60), lock=Lock())  # each answer takes loading a whole DAG
    def next_due(self, dag_id: str, after: datetime) -> datetime | None:
        with create_session(scoped=False) as session:
            model = session.get(DagModel, dag_id)
            stored = SerializedDagModel.get(dag_id, session=session)
            if model is None or model.is_stale or stored is None:
                return None
            dag = stored.dag
        if not dag.timetable.periodic or getattr(dag.timetable, "partitioned", False):
            return None
        moment = pendulum.instance(after)
        end = pendulum.instance(dag.end_date) if dag.end_date else None
        following = dag.timetable.next_dagrun_info(
            last_automated_data_interval=DataInterval.exact(moment),
            restriction=TimeRestriction(earliest=moment, latest=end, catchup=True),
        )
        return following.run_after if following else None

    def is_running(self, dag_id: str, run_id: str) -> bool | None:
        query = sa.select(DagRun.state).where(DagRun.dag_id == dag_id, DagRun.run_id == run_id)
        with create_session(scoped=False) as session:
            state = session.scalar(query)
        return None if state is None else state == DagRunState.RUNNING

    def parsed_files(self, folder: Path) -> list[Path]:
        return yaml_files(folder) if folder.is_dir() else []

    def file_of(self, dag_id: str) -> str | None:
        query = sa.select(DagModel.relative_fileloc).filter_by(dag_id=dag_id, is_stale=False)
        with create_session(scoped=False) as session:
            return session.scalar(query)

    def pipeline_files(self) -> list[StoredFile]:
        query = (
            sa.select(DagModel.fileloc, DagModel.relative_fileloc, DagModel.dag_id)
            .join(DagTag)
            .where(DagTag.name == DAG_TAG, ~DagModel.is_stale)
        )
        files: dict[str, StoredFile] = {}
        with create_session(scoped=False) as session:
            for path, name, dag_id in session.execute(query):
                if path and name and name.lower().endswith(SUFFIXES):
                    files.setdefault(path, StoredFile(Path(path), name, [])).dag_ids.append(dag_id)
        return list(files.values())

    def source(self, dag_id: str) -> str | None:
        with create_session(scoped=False) as session:
            stored = DagCode.get_latest_dagcode(dag_id, session=session)
            return stored.source_code if stored else None

    def task_page(self, dag_id: str, task_id: str) -> str | None:
        if (task_ids := self._task_ids(dag_id)) is None:
            return None
        return _path("dags", dag_id, *(("tasks", task_id) if task_id in task_ids else ()))

    def run_page(self, dag_id: str, task_id: str, run_id: str) -> str | None:
        if self.is_running(dag_id, run_id) is None:
            return None
        query = sa.select(TaskInstance.map_index).filter_by(
            dag_id=dag_id, task_id=task_id, run_id=run_id
        )
        with create_session(scoped=False) as session:
            index = session.scalar(query.limit(1))
        run = _path("dags", dag_id, "runs", run_id)
        return run if index is None else run + _path("tasks", task_id) + "/mapped" * (index >= 0)

    @cached(TTLCache(4096, ttl=60), lock=Lock())
    def _task_ids(self, dag_id: str) -> frozenset[str] | None:
        with create_session(scoped=False) as session:
            stored = SerializedDagModel.get(dag_id, session=session)
            return None if stored is None else frozenset(stored.dag.task_ids)


def _path(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)
