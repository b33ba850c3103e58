"""How runs with a pipeline's own tasks end, on one real scheduler."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import duckdb
import pytest

from airflow_provider_nilus.demo.airflow import PrivateAirflow
from tests.support.mailbox import running_mailbox
from tests.support.pipeline_files import write
from tests.support.pipelines import sql_task, write_pipeline

pytestmark = pytest.mark.long

MAIL = [{"type": "email", "connection": "team-mail", "to": ["data@example.com"]}]
LOADER = """# Airflow DAGs, where there are no importers.
from pathlib import Path
from airflow_provider_nilus.factory import load_dags
globals().update(load_dags(Path(__file__).parent))
"""


def noting(name, *predecessors, **settings):
    sql = f"INSERT INTO notes VALUES (:run, '{name}')"
    return sql_task(name, *predecessors, sql=sql, parameters={"run": "{{ run_id }}"}, **settings)


def write_dags(dags):
    write(dags, LOADER, "loader.py")
    write(dags, "import time\ntime.sleep(900)", "slow.py")
    write(dags, "import os\nassert os.environ['NILUS_CONFIG'] == '{\"n\": 2}'", "after.py")
    log = dags / "log.csv"
    with duckdb.connect(dags / "shop.duckdb") as shop:
        shop.execute(f"CALL enable_logging('QueryLog', storage='file', storage_path='{log}')")
        shop.execute("CREATE TABLE orders AS SELECT 1 AS id")
        shop.execute("CALL disable_logging()")
    common = {"finalizer": "tidy", "startPaused": False, "onError": MAIL, "onSuccess": MAIL}
    write_pipeline(
        dags / "crm.yaml",
        address=f"metadata+duckdb://shop.duckdb?query_log={log}",
        schedule={"crons": ["0 0 29 2 *"]},
        graph=common | {"retries": 2, "suspendAfterFailures": 3},
        tasks=[
            noting("stamp", "profiler", "classification", condition="none_failed"),
            noting("alarm", "stamp", condition="one_failed"),
            noting("tidy"),
        ],
    )
    write_pipeline(
        dags / "lenient.yaml",
        mode="shallow",
        address="metadata+duckdb://missing.duckdb",
        schedule={"interval": "1m"},
        graph=common | {"suspendAfterFailures": 1},
        tasks=[
            noting("alarm", "lineage", condition="one_failed"),
            noting("anyway", "lineage", condition="all_done"),
            noting("tidy"),
        ],
    )
    write_pipeline(
        dags / "checked.yaml",
        mode="shallow",
        graph=common | {"config": {"n": 1}},
        tasks=[
            noting("gated", "metadata", check="SELECT {{ params.n }} = 1"),
            noting("strict", "gated"),
            sql_task("after", "gated", sql=None, python="after.py", condition="all_done"),
            sql_task("tidy", sql=None, python="slow.py", timeout="2s"),
        ],
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("tasks")
    write_dags(root / "dags")
    with closing(sqlite3.connect(root / "ops.db")) as ops, running_mailbox() as mailbox:
        ops.execute("CREATE TABLE notes (run, task)")
        variables = {
            "AIRFLOW_CONN_OPS_WRITER": json.dumps(
                {"conn_type": "sqlite", "host": f"{root}/ops.db"}
            ),
            "AIRFLOW_CONN_TEAM_MAIL": mailbox.connection,
            "AIRFLOW__CORE__PARALLELISM": "3",
        }
        with PrivateAirflow(root / "home", root / "dags", variables=variables) as airflow:
            airflow.wait_for("the DAGs", lambda: airflow.api.get("dags")["total_entries"] == 3)
            yield SimpleNamespace(airflow=airflow, api=airflow.api, ops=ops, mailbox=mailbox)


def ended(site, run):
    """The run's state, its tasks' states by bare name, and the tasks that left a note."""
    outcome = site.airflow.wait_for("the run", lambda: site.api.outcome(run))
    states = {name.split("-")[1]: task["state"] for name, task in site.api.tasks(run).items()}
    notes = site.ops.execute(
        "SELECT task FROM notes WHERE run = ? ORDER BY rowid", [site.api.get(run)["dag_run_id"]]
    )
    return outcome, states, [task for (task,) in notes]


def wait_for_mail(site, subject):
    site.airflow.wait_for("the email", lambda: subject in site.mailbox.subjects)


def test_lenient_tasks_and_the_finalizer_leave_a_failed_run_failed(site):
    since = datetime.now(UTC) - timedelta(hours=1)
    run, *_ = site.airflow.wait_for("a run", lambda: site.api.runs_since("lenient", since))
    outcome, states, notes = ended(site, run)
    assert (outcome, states["metadata"], states["tidy"]) == ("failed", "failed", "success")
    assert sorted(notes[:2]) == ["alarm", "anyway"] and notes[2:] == ["tidy"]
    assert site.api.get(run)["run_after"].endswith(":00Z")
    assert site.api.dag("lenient")["is_paused"]
    wait_for_mail(site, "lenient failed")


def test_a_good_run_does_its_tasks_and_then_the_finalizer(site):
    outcome, states, notes = ended(site, site.api.trigger("crm"))
    assert (outcome, states["alarm"], notes) == ("success", "skipped", ["stamp", "tidy"])
    wait_for_mail(site, "crm succeeded")
    assert "crm failed" not in site.mailbox.subjects


def test_a_check_only_run_writes_nothing(site):
    outcome, states, notes = ended(site, site.api.trigger("crm", {"check_only": True}))
    assert (outcome, states["stamp"], states["tidy"], notes) == ("success", *["skipped"] * 2, [])


def test_a_failed_stage_that_no_task_follows_fails_the_run(site):
    (site.airflow.dags / "log.csv").unlink()
    outcome, states, notes = ended(site, site.api.trigger("crm"))
    assert (outcome, states["usage"], notes) == ("failed", "failed", ["stamp", "tidy"])
    assert not site.api.dag("crm")["is_paused"]


def test_a_false_check_skips_and_a_finalizer_that_times_out_fails_the_run(site):
    outcome, states, notes = ended(site, site.api.trigger("checked", {"n": 2}))
    assert (states["gated"], states["strict"], notes) == ("skipped", "skipped", [])
    assert (states["after"], states["tidy"], outcome) == ("success", "failed", "failed")
    assert states["outcome"] == "success"
