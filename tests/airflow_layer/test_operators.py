"""The operators in a hand-written DAG, on a real DuckDB file and catalog."""

import logging
import signal
import socket
from datetime import UTC, datetime
from types import SimpleNamespace

import duckdb
import pytest
from airflow.sdk import DAG
from airflow.sdk.definitions.param import process_params
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from airflow_provider_nilus.model.errors import PassingError, SettingsError
from airflow_provider_nilus.operators import NilusMetadataOperator, NilusUsageOperator, run_params

SOURCE = {"address": "metadata+duckdb://shop.duckdb", "options": {"service_type": "duckdb"}}


@pytest.fixture
def task(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__NILUS__CATALOG_URL", f"sqlite:///{tmp_path}/catalog.db")
    with duckdb.connect(tmp_path / "shop.duckdb") as shop:
        shop.execute("CREATE TABLE orders (id INT); CREATE TABLE users (id INT)")

    def task(params=None, source=SOURCE, **arguments):
        dag = DAG("nightly", params=params)
        dag.fileloc = str(tmp_path / "nightly.py")
        return NilusMetadataOperator(task_id="list", source=source, dag=dag, **arguments)

    yield task
    logging.getLogger("airflow_provider_nilus").setLevel(logging.NOTSET)


def execute(task, hour=0, **conf):
    params = process_params(task.dag, task, conf, suppress_exception=False)
    due = datetime(2027, 1, 1, hour, tzinfo=UTC)
    run = SimpleNamespace(
        run_id=f"run{hour}", conf=conf, run_after=due, start_date=due, clear_number=0
    )
    return task.execute({"dag_run": run, "params": params})


def test_the_report_is_returned_under_the_dags_id(task):
    report = execute(task())
    assert (report["pipeline"], report["stage"]) == ("nightly", "metadata")
    assert report["read"]["tables"] == 2
    assert execute(task(pipeline="shop"))["pipeline"] == "shop"


def test_a_bad_source_is_refused_when_the_dag_is_parsed(task):
    with pytest.raises(SettingsError, match='did you mean "duckdb"'):
        task(source=SOURCE | {"options": {"service_type": "dukdb"}})


def test_a_table_pattern_narrows_and_cannot_widen(task):
    assert execute(task(run_params()), table_pattern="ord")["read"]["tables"] == 1
    options = {"service_type": "duckdb", "table_filter": {"excludes": ["users"]}}
    filtered = task(run_params(), SOURCE | {"options": options})
    assert execute(filtered, table_pattern=".*")["read"]["tables"] == 1


def test_a_dags_own_params_do_not_steer_the_stage(task):
    own = task({"table_pattern": "ord", "stages": ["dbt"]})
    assert execute(own, anything=1)["read"]["tables"] == 2


def test_a_stage_that_was_not_chosen_is_skipped(task):
    with pytest.raises(AirflowSkipException):
        execute(task(run_params(["metadata", "usage"])), stages=["usage"])


def test_a_misspelt_key_fails_the_run_but_airflows_own_keys_pass(task):
    with pytest.raises(AirflowFailException, match='did you mean "full_refresh"'):
        execute(task(run_params()), fullRefresh=True)
    assert execute(task(run_params()), openlineage={}, **{"airflow/trace_sampled": True})


def test_a_choice_that_airflow_would_ignore_fails_the_run(task, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DAG_RUN_CONF_OVERRIDES_PARAMS", "False")
    with pytest.raises(AirflowFailException, match="dag_run_conf_overrides_params"):
        execute(task(run_params()), table_pattern="ord")


def test_a_wrong_setting_is_not_retried(task):
    with pytest.raises(AirflowFailException, match="nowhere"):
        execute(task(source=SOURCE | {"address": "dataos://nowhere?purpose=rw"}))


def test_only_a_whole_run_replaces_an_older_one_which_is_not_retried(task):
    def run(hour, **conf):
        root = task(run_params(["metadata", "usage"]), replace_runs=True)
        NilusUsageOperator(task_id="usage", source=SOURCE, dag=root.dag)
        return execute(root, hour, **conf)

    run(2, check_only=True, stages=["metadata"])
    run(3, table_pattern="ord")
    run(4, stages=["metadata"])
    assert run(1)["read"]["tables"] == 2
    run(5)
    with pytest.raises(AirflowFailException, match="replaced by the newer run run5"):
        run(1)


def test_a_passing_fault_is_retried(task, monkeypatch, unused_port):
    monkeypatch.setenv("AIRFLOW__NILUS__CATALOG_URL", f"postgresql://me@127.0.0.1:{unused_port}/db")
    assert task().retries > 0
    with pytest.raises(PassingError):
        execute(task())


@pytest.fixture
def unused_port():
    with socket.socket() as held:  # bound, so that nobody else has it, but not listening
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_the_log_level_applies_to_the_stage(task, caplog):
    execute(task(log_level="error"))
    assert "metadata of nightly" not in caplog.text
    execute(task(log_level="info"))
    assert "metadata of nightly" in caplog.text


def test_a_killed_task_stops_rather_than_carrying_on(task):
    running = task(log_level="INFO")

    class KillAtFirstLine(logging.Handler):
        def emit(self, record):
            running.on_kill()

    logger, handler = logging.getLogger("airflow_provider_nilus"), KillAtFirstLine()
    logger.addHandler(handler)
    try:
        with pytest.raises(SystemExit, match=str(128 + signal.SIGTERM)):
            execute(running)
    finally:
        logger.removeHandler(handler)
    running.on_kill()  # as after a timeout, when there is nothing left to stop
