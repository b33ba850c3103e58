"""The three policies, clearing, killing and metrics on one real scheduler."""

import json
import time
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from airflow_provider_nilus.demo.airflow import PrivateAirflow
from tests.standins.control import Control
from tests.standins.snowflake import system as snowflake
from tests.support.pipelines import write_pipeline
from tests.support.statsd import running_statsd
from tests.support.systems import SECRET

pytestmark = pytest.mark.long

POLICIES = "Forbid", "Replace", "Allow"


@dataclass
class Site:
    """Its DAGs are named after their policies."""

    airflow: PrivateAirflow
    control: Control
    statsd: object

    def stalled_run(self, dag_id):
        """A run whose first task waits for a statement. Later statements are answered."""
        self.control.reset()
        self.control.delay(r"\btables\b", 900)
        run = self.airflow.api.trigger(dag_id)
        self.airflow.wait_for("the statement", lambda: self.control.waiting)
        self.control.reset()
        return run

    def states_at_end(self, run):
        self.airflow.wait_for("the run", lambda: self.airflow.api.outcome(run))
        return sorted(task["state"] for task in self.airflow.api.tasks(run).values())

    def root(self, run):
        return self.airflow.api.tasks(run)[f"{run.split('/')[1]}-metadata"]

    def root_log(self, run):
        lines = self.airflow.api.log(run, self.root(run)["task_id"])
        return "\n".join(line["event"] for line in lines)

    def mark_failed(self, run):
        self.airflow.api.call("PATCH", run, {"state": "failed"})
        self.airflow.wait_for("the cancellation", lambda: self.control.cancelled)

    def metric(self, name, count=1):
        self.airflow.wait_for(name, lambda: len(self.statsd.values(name)) >= count)
        return self.statsd.values(name)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("overlap")
    for policy in POLICIES:
        schedule = {"crons": ["0 0 29 2 *"], "concurrencyPolicy": policy}
        path = root / "dags" / f"{policy.lower()}.yaml"
        write_pipeline(path, kind="snowflake", mode="shallow", schedule=schedule)
    with ExitStack() as stack:
        snow = stack.enter_context(snowflake.running(root, ""))
        snow.create_schema("sales")
        snow.create_table("sales", "orders", {"id": "int"})
        statsd = stack.enter_context(running_statsd())
        depot = {
            "conn_type": "snowflake",
            "login": snow.server.logins.user,
            "password": SECRET,
            "extra": snow.server.options,
        }
        variables = {
            **statsd.variables,
            "AIRFLOW_CONN_DEPOT": json.dumps(depot),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "AIRFLOW__CORE__PARALLELISM": "3",
        }
        airflow = PrivateAirflow(root / "home", root / "dags", variables=variables)
        stack.enter_context(airflow)
        airflow.wait_for("the DAGs", lambda: airflow.api.get("dags")["total_entries"] == 3)
        yield Site(airflow, snow.control, statsd)


def test_allow_overlaps_and_a_stalled_task_logs_its_progress(site):
    old = site.stalled_run("allow")
    assert site.states_at_end(site.airflow.api.trigger("allow")) == ["success"] * 2
    wanted = "listing shop (database 1 of 1), 0 tables so far"
    site.airflow.wait_for("a progress line", lambda: wanted in site.root_log(old))
    assert (site.root(old)["state"], site.control.cancelled) == ("running", [])
    site.mark_failed(old)
    assert site.metric("runs.allow.metadata.killed") == [1]


def test_forbid_waits_until_the_run_before_is_over(site):
    api = site.airflow.api
    old = site.stalled_run("forbid")
    new = api.trigger("forbid")
    # The scheduler has since started and ended a run of another DAG.
    site.states_at_end(api.trigger("allow", {"stages": ["metadata"]}))
    assert (site.root(old)["state"], api.get(new)["state"]) == ("running", "queued")
    site.mark_failed(old)
    assert site.states_at_end(new) == ["success"] * 2

    assert site.metric("runs.forbid.metadata.succeeded") == [1]
    assert site.metric("read.forbid.metadata.tables") == [1]
    assert site.metric("duration.forbid.lineage.succeeded")[0] > 0
    [succeeded_at] = site.metric("last_success_timestamp.forbid.metadata")
    assert 0 <= time.time() + 1 - succeeded_at < 900


def test_replace_stops_the_older_run_but_lets_a_cleared_task_work(site):
    api = site.airflow.api
    old = site.stalled_run("replace")
    assert site.states_at_end(api.trigger("replace", {"check_only": True}))[-1] == "success"
    assert site.root(old)["state"] == "running"

    site.control.reset()
    site.control.delay(r"\btables\b", 900)
    new = api.trigger("replace")
    assert site.states_at_end(old) == ["failed", "upstream_failed"]
    assert site.root(old)["try_number"] == 1
    assert f"replaced by the newer run {api.get(new)['dag_run_id']}" in site.root_log(old)
    assert len(site.control.cancelled) == 1
    assert site.metric("runs.replace.metadata.replaced") == [1]

    site.airflow.wait_for("the new run's statement", lambda: site.control.waiting)
    site.control.reset()
    cleared = {"dag_run_id": api.get(old)["dag_run_id"], "task_ids": ["replace-metadata"]}
    api.call("POST", "dags/replace/clearTaskInstances", {"dry_run": False, **cleared})
    site.airflow.wait_for("the cleared task", lambda: site.root(old)["state"] == "success")
    assert api.report(old, "replace-metadata")["read"]["tables"] == 1
    assert (site.root(new)["state"], site.control.cancelled) == ("running", [])
    site.mark_failed(new)


def test_ages_grow_while_nothing_runs(site):
    if not site.statsd.values("runs.forbid.metadata.succeeded"):
        site.states_at_end(site.airflow.api.trigger("forbid"))
    name = "pipeline_age_seconds.forbid"
    seen = len(site.metric(name))
    *_, earlier, later = site.metric(name, seen + 1)
    assert later > earlier
    assert any(
        name.startswith("airflow.nilus.source_age_seconds.snowflake.")
        for name in list(site.statsd.readings)
    )
