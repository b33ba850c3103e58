"""The oldest of all that pyproject.toml admits, beside Airflow's own Snowflake provider.

This Airflow has no DAG importers, so the DAGs come through `load_dags`.
"""

import json
import re
from functools import partial
from types import SimpleNamespace

import httpx
import pytest

from airflow_provider_nilus.demo.rest import RestClient
from airflow_provider_nilus.services.export import export_tables
from tests.deployments.demo import nilus_ui, run_the_demo
from tests.deployments.environments import CHECKOUT, new_environment, run, uv
from tests.deployments.pages import assert_serves_the_demo
from tests.standins.snowflake import system as snowflake
from tests.support.leaks import contents, leaked_forms
from tests.support.mailbox import running_mailbox
from tests.support.pipelines import write_pipeline
from tests.support.shop import fill_shop
from tests.support.systems import SECRET

pytestmark = pytest.mark.long

OLDEST = ["--resolution=lowest-direct", "--requirement", CHECKOUT / "pyproject.toml", CHECKOUT]
PROVIDER = "apache-airflow-providers-snowflake"


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("low-end")
    home = folder / "home"
    with new_environment(folder, *OLDEST, f"{PROVIDER}==6.19.0") as shell:
        run_the_demo(folder, shell)
        write_pipeline(home / "dags/broken.yaml", mode="deeep")
        schedule = {"crons": ["0 0 1 1 *", "0 0 1 7 *"], "timezone": "Europe/Berlin"}
        write_pipeline(home / "dags/sales.yaml", kind="snowflake", schedule=schedule)
        settings = home / "airflow.cfg"
        settings.write_text(settings.read_text().replace("admin:admin", "admin:admin,guest:viewer"))
        with nilus_ui(folder, shell) as (ui, url, password), RestClient(url) as api:
            api.log_in("admin", password)
            ui.wait_for("the new DAG", partial(api.dag, "sales"))
            yield SimpleNamespace(
                home=home, shell=shell, url=url, password=password, api=api, wait_for=ui.wait_for
            )


def test_the_versions_are_those_that_the_manual_names(airflow):
    listed = uv("pip", "list", "--format=json", "--python", airflow.home.with_name("environment"))
    versions = {package["name"]: package["version"] for package in json.loads(listed)}
    manual = (CHECKOUT / "docs/installing.md").read_text()
    for name in "apache-airflow", "snowflake-connector-python", "sqlalchemy", PROVIDER:
        assert re.search(rf"\| `{name}` \| {re.escape(versions[name])} \|", manual), name


def test_the_pages_are_served(airflow):
    assert_serves_the_demo(airflow.url, airflow.password)


def test_a_viewer_reads_and_cannot_edit(airflow):
    password = json.loads((airflow.home / "passwords.json").read_text())["guest"]
    with httpx.Client(base_url=airflow.url, timeout=120, trust_env=False) as client:
        pages = {}
        for user, secret in ("guest", password), ("admin", airflow.password):
            login = client.post("/auth/token", json={"username": user, "password": secret})
            client.cookies["_token"] = login.json()["access_token"]
            pages[user] = client.get("/nilus/review").text
    assert "card_number" in pages["guest"]
    assert pages["guest"].count("<button") < pages["admin"].count("<button")


def test_each_file_is_one_dag_of_the_loader(airflow):
    dags = [dag for dag in airflow.api.get("dags")["dags"] if "shop" not in dag["relative_fileloc"]]
    assert len(dags) == len(list((airflow.home / "dags").glob("*.yaml")))
    assert {dag["relative_fileloc"] for dag in dags} == {"nilus_dags.py"}
    assert airflow.api.dag("sales")["timetable_summary"] == "0 0 1 1 *, 0 0 1 7 *"
    assert not airflow.api.import_errors()


def test_a_broken_file_is_a_failing_dag_that_carries_the_error(airflow):
    api, error = airflow.api, r'broken.yaml:6:9: .*did you mean "deep"'
    [dag] = api.get("dags", tags="nilus-broken")["dags"]
    assert re.match(error, dag["description"])
    runs = f"dags/{dag['dag_id']}/dagRuns"
    [failed] = airflow.wait_for(
        "its run to fail", lambda: api.get(runs, state="failed")["dag_runs"]
    )
    log = api.log(f"{runs}/{failed['dag_run_id']}", "fix-the-file")
    [cause] = [cause["exc_value"] for line in log for cause in line.get("error_detail") or ()]
    assert re.match(error, cause)


def test_a_connection_of_the_official_provider_serves_all_five_stages(airflow, tmp_path):
    api = airflow.api
    with snowflake.running(tmp_path, "") as system:
        system.create_schema("sales")
        fill_shop(system)
        login = {"login": system.server.logins.user, "password": SECRET}
        connection = {"connection_id": "depot", "conn_type": "snowflake", **login}
        api.call("POST", "connections", connection | {"extra": json.dumps(system.server.options)})
        api.unpause("sales")
        started = api.trigger("sales")
        airflow.wait_for("the run", lambda: api.outcome(started))
        shell = airflow.shell | {"AIRFLOW_HOME": str(airflow.home)}
        run("nilus", "check", airflow.home / "dags/sales.yaml", env=shell)
    assert [task["state"] for task in api.tasks(started).values()] == ["success"] * 5
    tables = {t["name"].lower(): t for t in export_tables(f"sqlite:///{airflow.home}/nilus.db")}
    assert [name.lower().split(".")[1:] for name in tables["totals"]["upstream"]] == [
        ["sales", "people"]
    ]
    assert any(column["pii"] for column in tables["people"]["columns"])
    assert all(column["profile"] for column in tables["people"]["columns"])
    assert not leaked_forms(SECRET, contents(airflow.home / "logs"))
    assert_serves_the_demo(airflow.url, airflow.password)  # now with a schedule to show


def test_an_interval_a_finalizer_and_a_notification(airflow):
    api, dags = airflow.api, airflow.home / "dags"
    with running_mailbox() as mailbox:
        smtp = json.loads(mailbox.connection)
        connection = {"connection_id": "mail", "extra": json.dumps(smtp["extra"])}
        api.call("POST", "connections", smtp | connection)
        (dags / "tidy.py").write_text("print('tidied')")
        email = {"type": "email", "connection": "mail", "to": ["data@example.com"]}
        graph = {"startPaused": False, "suspendAfterFailures": 1, "finalizer": "tidy"}
        write_pipeline(
            dags / "ticking.yaml",
            address="metadata+duckdb://missing.duckdb",
            schedule={"interval": "1m"},
            graph=graph | {"onError": [email]},
            tasks=[{"name": "tidy", "python": "tidy.py"}],
        )
        airflow.wait_for("the email", lambda: "ticking failed" in mailbox.subjects)
    [run] = api.get("dags/ticking/dagRuns", state="failed")["dag_runs"]
    assert api.report(f"dags/ticking/dagRuns/{run['dag_run_id']}", "ticking-tidy") == "tidied"
    assert api.dag("ticking")["is_paused"]


def test_the_command_line_takes_the_catalog_from_a_command(airflow, tmp_path):
    variables = {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW__NILUS__CATALOG_URL_CMD": f"echo sqlite:///{airflow.home}/nilus.db",
    }
    assert "mailing_list" in run("nilus", "export", env=airflow.shell | variables)
