"""The example files as DAGs in a real Airflow at DEBUG, against the stand-ins."""

import json
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from airflow_provider_nilus.demo.airflow import PrivateAirflow
from airflow_provider_nilus.services.export import export_tables
from tests.standins.databricks import system as databricks
from tests.standins.iceberg import system as iceberg
from tests.standins.iceberg.rest import CLIENT
from tests.standins.snowflake import system as snowflake
from tests.support.leaks import contents, leaked_forms
from tests.support.receiver import running_receiver
from tests.support.shop import fill_shop
from tests.support.systems import SECRET

pytestmark = pytest.mark.long

EXAMPLES = Path(__file__).parents[1] / "resource/examples"


def fill_snowflake(system):
    system.database = "PROD_DB"
    system.account.create_database("PROD_DB")
    for schema in "MODEL", "TMP_MODEL":
        system.create_schema(schema)
        rows = [(n, f"someone{n}@example.com") for n in range(20)]
        system.create_table(schema, "USERS", {"ID": "int", "LOGIN": "text"}, rows)
        system.create_table(schema, "_AUDIT_LOG", {"ID": "int"})
    system.run_sql(
        "create table model.logins as select lower(login) as name from model.users",
        "select name from model.logins where name = 'someone7@example.com'",
    )


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    root = tmp_path_factory.mktemp("examples")
    (dags := root / "dags").mkdir()
    with ExitStack() as stack:
        snow = stack.enter_context(snowflake.running(root, ""))
        bricks = stack.enter_context(databricks.running(root, ""))
        lake = stack.enter_context(iceberg.running_rest(root, ""))
        receiver = stack.enter_context(running_receiver())
        fill_snowflake(snow)
        bricks.create_schema("sales")
        fill_shop(bricks)
        lake.create_schema("web")
        lake.create_table("web", "visits", {"id": "int"})
        for example in EXAMPLES.iterdir():
            host = f"127.0.0.1:{bricks.server.port}"
            (dags / example.name).write_text(
                example.read_text().replace("workspace.example.com", host)
            )

        variables = {
            "AIRFLOW__LOGGING__LOGGING_LEVEL": "DEBUG",
            "AIRFLOW__NILUS__OPENLINEAGE_CONN_ID": "receiver",
        }
        airflow = stack.enter_context(PrivateAirflow(root / "home", dags, variables=variables))
        connections = {
            "snowflake-metadata-depot": {
                "conn_type": "snowflake",
                "login": snow.server.logins.user,
                "extra": json.dumps(snow.server.options),
            },
            "engineering_databricks_secret": {"conn_type": "generic"},
            "lakehouse": {"conn_type": "iceberg", "host": lake.server.uri, "login": CLIENT},
            "receiver": {"conn_type": "http", "host": receiver.url},
        }
        for name, fields in connections.items():
            airflow.api.call(
                "POST", "connections", {"connection_id": name, "password": SECRET, **fields}
            )
        airflow.wait_for("the DAGs", lambda: airflow.api.get("dags")["total_entries"] == 3)
        for name in "snowflake-metadata", "databricks-metadata":
            airflow.api.unpause(name)
        yield SimpleNamespace(airflow=airflow, snowflake=snow, databricks=bricks, receiver=receiver)


def states(airflow, run):
    airflow.wait_for("the run", lambda: airflow.api.outcome(run))
    return sorted(task["state"] for task in airflow.api.tasks(run).values())


def test_the_examples_fill_the_catalog(world):
    airflow = world.airflow
    tasks = {"snowflake-metadata": 5, "databricks-metadata": 2, "lakehouse-metadata": 1}
    runs = {name: airflow.api.trigger(name) for name in tasks}
    for name, run in runs.items():
        assert states(airflow, run) == ["success"] * tasks[name]
    tables = {
        f"{table['database']}.{table['schema']}.{table['name']}": table
        for table in export_tables(airflow.catalog_url)
    }
    assert set(tables) == {
        *(f"PROD_DB.MODEL.{name}" for name in ("USERS", "LOGINS")),
        *(f"main.sales.{name}" for name in ("people", "contacts", "totals")),
        "lake.web.visits",
    }
    logins = tables["PROD_DB.MODEL.LOGINS"]
    [name] = logins["columns"]
    assert (name["upstream"], name["pii"]) == (["PROD_DB.MODEL.USERS.LOGIN"], "email")
    assert (name["profile"]["distinct_count"], logins["reads"]) == (20, 1)
    assert tables["main.sales.totals"]["upstream"] == ["main.sales.people"]

    assert set(world.receiver.requests) == {("/api/v1/lineage", f"Bearer {SECRET}")}
    published = world.receiver.take()["PROD_DB.MODEL.LOGINS"]["dataset"]["facets"]
    assert {"schema", "columnLineage", "tags", "dataQualityMetrics"} <= set(published)


def test_check_only_prints_the_missing_grant(world):
    airflow = world.airflow
    world.snowflake.revoke_history()
    run = airflow.api.trigger("snowflake-metadata", {"check_only": True})
    assert states(airflow, run) == [*["skipped"] * 4, "success"]
    grants = airflow.api.report(run, "snowflake-metadata-metadata")["grants"]
    assert any("GOVERNANCE_VIEWER" in grant for grant in grants)
    logged = [line["event"].strip() for line in airflow.api.log(run, "snowflake-metadata-metadata")]
    assert {*grants, "leaves out tables: _AUDIT_LOG"} <= set(logged)


def test_no_log_xcom_error_dag_or_row_holds_the_secret_or_a_value(world):
    airflow = world.airflow
    world.snowflake.server.logins.password = "changed"
    run = airflow.api.trigger("snowflake-metadata")
    assert states(airflow, run) == ["failed", *["upstream_failed"] * 4]  # and is not retried
    everything = contents(airflow.home)
    assert '"level":"debug"' in everything
    assert not leaked_forms(SECRET, everything)
    assert "someone7@" not in everything
