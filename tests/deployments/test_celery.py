"""docker-compose.yaml as local processes: Celery, PostgreSQL, Redis and two workers."""

import json
import shutil
from functools import partial

import psutil
import psycopg
import pytest
import yaml

from airflow_provider_nilus.services.export import export_tables
from tests.deployments.compose import local_deployment
from tests.deployments.environments import CHECKOUT
from tests.deployments.pages import assert_serves_the_demo
from tests.support.pipelines import write_pipeline

pytestmark = pytest.mark.long

# Both workers catalog one source at once.
QUEUE_OF = {"shop": "light", "lakehouse": "light", "threaded": "heavy"}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    home = tmp_path_factory.mktemp("celery")
    dags = shutil.copytree(CHECKOUT / "dags", home / "dags", ignore=shutil.ignore_patterns("data"))
    profiles = {"default": {"queue": "light"}, "large": {"queue": "heavy"}}
    (dags / "nilus-project.yaml").write_text(yaml.safe_dump({"compute": profiles}))
    shop = yaml.safe_load((dags / "shop.yaml").read_text())["spec"]["source"]
    options = shop["options"] | {"threads": 2}
    write_pipeline(
        dags / "threaded.yaml", address=shop["address"], options=options, compute="large"
    )
    with local_deployment(home, ["light", "heavy"]) as (deployment, api):
        for dag_id in QUEUE_OF:
            deployment.wait_for(f"the DAG {dag_id}", partial(api.dag, dag_id))
        runs = {dag_id: api.trigger(dag_id) for dag_id in QUEUE_OF}
        deployment.wait_for("the runs", lambda: all(map(api.outcome, runs.values())), seconds=900)
        yield deployment, api, runs


def test_each_task_succeeds_at_once_on_the_worker_of_its_profile(running):
    deployment, api, runs = running
    logs = {queue: deployment.log(queue).read_text() for queue in ("light", "heavy")}
    assert len(api.tasks(runs["threaded"])) == 5
    for dag_id, run in runs.items():
        for task_id, task in api.tasks(run).items():
            assert (task["state"], task["try_number"]) == ("success", 1), api.log(run, task_id)
            assert [queue for queue, log in logs.items() if task["id"] in log] == [QUEUE_OF[dag_id]]
            assert api.report(run, task_id)["failed"] == 0
    assert api.report(runs["threaded"], "threaded-lineage")["read"]
    log = json.dumps(api.log(runs["threaded"], "threaded-metadata"))
    assert "metadata of threaded took" in log
    assert deployment.services["postgres"]["environment"]["POSTGRES_PASSWORD"] not in log


def test_the_catalog_is_whole_and_in_a_schema_of_airflows_database(running):
    deployment, _, _ = running
    tables = {f"{t['schema']}.{t['name']}": t for t in export_tables(deployment.catalog_url)}
    columns = {f"{name}.{c['name']}": c for name, table in tables.items() for c in table["columns"]}
    assert tables["raw.orders"]["row_count"] == 20_000
    assert tables["mart.daily_revenue"]["reads"] == 90
    assert columns["mart.mailing_list.full_name"]["upstream"] == [
        "shop.mart.customer_value.full_name"
    ]
    assert columns["raw.payments.card_number"]["pii"] == "payment_card"
    assert columns["raw.orders.id"]["profile"]["null_count"] == 0
    assert "web.page_views" in tables
    with psycopg.connect(deployment.catalog_url.replace("+psycopg", "")) as connection:
        stored = connection.execute(
            "SELECT schemaname, relname FROM pg_stat_user_tables"
        ).fetchall()
    assert ("public", "dag_run") in stored
    assert {schema for schema, _ in stored} == {"public", "nilus"}


def test_the_pages_are_served(running):
    deployment, _, _ = running
    assert_serves_the_demo(deployment.url, deployment.password)


def test_the_health_checks_pass(running):
    deployment, _, _ = running
    for service in "api-server", "dag-processor", "scheduler", "worker":
        deployment.wait_for(service, partial(deployment.is_healthy, service, "heavy"))


def test_a_second_start_keeps_the_login_and_the_runs(running):
    deployment, api, runs = running
    deployment.initialise()
    api.log_in("admin", deployment.password)
    assert api.outcome(runs["shop"]) == "success"


def test_everything_listens_on_loopback_only(running):
    deployment, _, _ = running
    roots = [psutil.Process(process.pid) for process in deployment.running.values()]
    family = {p.pid for root in roots for p in [root, *root.children(recursive=True)]}
    listening = [s for s in psutil.net_connections() if s.status == psutil.CONN_LISTEN]
    assert {s.laddr.ip for s in listening if s.pid in family} == {"127.0.0.1"}
