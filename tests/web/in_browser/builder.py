import sqlite3
from contextlib import closing

import duckdb
from playwright.sync_api import expect

from tests.support.builder_page import BuilderPage


def test_a_pipeline_is_built_deployed_and_run(tab, airflow, client_of, tmp_path, request):
    source, log = tmp_path / "crm.duckdb", tmp_path / "ops.db"
    with duckdb.connect(source) as crm:
        crm.execute("CREATE TABLE leads AS SELECT 1 AS id")
    with closing(sqlite3.connect(log)) as ops:
        ops.execute("CREATE TABLE log (entry TEXT)")
    connection = {"connection_id": "ops", "conn_type": "sqlite", "host": str(log)}
    airflow.api.call("POST", "connections", connection)
    request.addfinalizer(lambda: _remove_crm(airflow, client_of("admin")))

    tab.open("/builder").get_by_role("link", name="DuckDB").click()
    builder = BuilderPage(tab.frame("/builder"))
    builder.button("Pipeline settings").click()
    builder.field("Name").fill("crm")
    for group in "Run", "Schedule", "Source":
        builder.unfold(group)
    builder.field("Mode").select_option("shallow")
    builder.field("Address").fill(f"metadata+duckdb://{source}")
    builder.field("Crons").fill("")
    builder.field("Timezone").fill("")
    builder.button("Close the settings").click()
    write = "INSERT INTO log VALUES ('{}')".format
    builder.add("Add a task after lineage", "SQL", "stamp", SQL=write("scanned"), Connection="ops")
    builder.add("+ Finalizer", "SQL", "close", SQL=write("closed"), Connection="ops")
    expect(builder.frame.locator("#verdict")).to_have_text("Valid")

    text = builder.yaml.input_value()
    tab.page.reload()
    builder = BuilderPage(tab.frame("/builder"))
    builder.button("Review and deploy").click()
    expect(builder.dialog).to_contain_text("crm-stamp")
    assert not (airflow.dags / "crm.yaml").exists()
    builder.button("Deploy").click()
    builder.dialog.get_by_role("link", name="Open the DAG crm").click(timeout=180_000)
    expect(tab.page).to_have_url(f"{tab.url}/dags/crm")
    assert (airflow.dags / "crm.yaml").read_text() == text

    tab.page.get_by_role("button", name="Trigger").first.click()
    tab.page.get_by_role("dialog").get_by_role("button", name="Trigger", exact=True).click()
    [run] = airflow.wait_for("a run", lambda: airflow.api.runs_since("crm", airflow.started_at))
    assert airflow.wait_for("the run", lambda: airflow.api.outcome(run)) == "success"
    with closing(sqlite3.connect(log)) as ops:
        assert ops.execute("SELECT entry FROM log").fetchall() == [("scanned",), ("closed",)]
    assert tab.get("/search?q=leads")["items"]


def _remove_crm(airflow, admin):
    """The other tests share this Airflow and its catalog."""
    (airflow.dags / "crm.yaml").unlink(missing_ok=True)
    airflow.wait_for("the DAG to go", lambda: not airflow.api.dag("crm"))
    admin.post("/api/v1/purge?pipeline=crm", json={"name": "crm"}).raise_for_status()
