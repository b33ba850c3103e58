"""Asset events on a real scheduler, with the example DAG as one of their consumers."""

import shutil

import pytest

from airflow_provider_nilus.demo.airflow import PrivateAirflow
from tests.support.pages import DAGS, client_for
from tests.support.warehouse import Warehouse

pytestmark = pytest.mark.long

# The root task fails once on request, at the last moment: its events are all in its hands.
SHOP = """
from pathlib import Path

from airflow.sdk import DAG

from airflow_provider_nilus.events import schema_changes
from airflow_provider_nilus.operators import NilusClassificationOperator, NilusMetadataOperator
from airflow.providers.standard.operators.empty import EmptyOperator

source = {"address": "metadata+duckdb://shop.duckdb", "options": {"service_type": "duckdb"}}


class FailingLate(NilusMetadataOperator):
    def execute(self, context):
        report = super().execute(context)
        request = Path(__file__).with_name("fail")
        if request.exists():
            request.unlink()
            raise RuntimeError("as requested")
        return report


with DAG("shop", is_paused_upon_creation=False):
    root = FailingLate(task_id="metadata", source=source, retry_delay=0)
    root >> NilusClassificationOperator(task_id="classification", source=source)

for name, table in ("on-orders", 'SHOP.Main."Größe: 1/2"'), ("on-quiet", "shop.main.quiet"):
    with DAG(name, schedule=schema_changes("Shop", table), is_paused_upon_creation=False):
        EmptyOperator(task_id="react")
"""


def test_a_retry_emits_each_change_once_and_starts_only_the_dags_that_asked(tmp_path):
    (dags := tmp_path / "dags").mkdir()
    (dags / "shop.py").write_text(SHOP)
    shutil.copy(DAGS / "on_shop_change.py", dags)
    shop = Warehouse(dags, "")
    shop.execute('CREATE TABLE "größe: 1/2" (id INT); CREATE TABLE quiet (id INT)')
    variables = {"AIRFLOW__CORE__PARALLELISM": "2"}
    with PrivateAirflow(tmp_path / "home", dags, variables=variables) as airflow:
        api = airflow.api
        airflow.wait_for("the DAGs", lambda: api.get("dags")["total_entries"] == 4)

        def run_shop():
            run = api.trigger("shop")
            assert airflow.wait_for("the run", lambda: api.outcome(run)) == "success"
            return run

        def events():
            return api.get("assets/events", order_by="timestamp")["asset_events"]

        def runs_of(dag_id):
            return api.get(f"dags/{dag_id}/dagRuns", state="success")["dag_runs"]

        run_shop()
        assert events() == []

        shop.execute(
            'ALTER TABLE "größe: 1/2" ADD total INT',
            "CREATE TABLE people AS SELECT 'p' || i || '@mail.org' AS email FROM range(50) t(i)",
        )
        (dags / "fail").touch()
        retried = run_shop()
        assert api.tasks(retried)["metadata"]["try_number"] == 2
        emitted = {event["name"]: event for event in events()}
        assert len(events()) == 3
        whole = emitted.pop("nilus/shop/schema-changes")["extra"]
        assert whole["counts"] == {"added": 2}
        assert whole["id"] in str(api.log(retried, "metadata", attempt=1))
        pii = emitted.pop("nilus/shop/new-pii")
        assert pii["source_task_id"] == "classification"
        assert [change["after"] for change in pii["extra"]["changes"]] == ["email"]
        [of_table] = emitted.values()
        assert [change["column"] for change in of_table["extra"]["changes"]] == ["total"]
        assert api.get("assets")["total_entries"] == 4  # none for `people`

        with client_for(airflow.catalog_url) as client:

            def states():
                return [item["state"] for item in client.get("/api/v1/events").json()["items"]]

            airflow.wait_for("the confirmations", lambda: states() == ["emitted"] * 3)

        def logged():
            runs = (
                f"dags/on-shop-change/dagRuns/{r['dag_run_id']}" for r in runs_of("on-shop-change")
            )
            return "\n".join(line["event"] for run in runs for line in api.log(run, "log_changes"))

        airflow.wait_for("the example", lambda: "tagged 'shop.main.people.email'" in logged())
        assert logged().count("added 'shop.main.größe: 1/2.total' INTEGER") == 1
        assert len(airflow.wait_for("the table's DAG", lambda: runs_of("on-orders"))) == 1

        run_shop()
        assert len(events()) == 3
        assert api.get("dags/on-quiet/dagRuns")["total_entries"] == 0
