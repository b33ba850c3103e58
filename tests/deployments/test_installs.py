"""The package as people get it, in new environments: `nilus demo`, then `nilus ui`."""

import json
import re
from contextlib import contextmanager

import pytest

from airflow_provider_nilus.demo.processes import Processes
from airflow_provider_nilus.demo.rest import RestClient
from tests.deployments.environments import CHECKOUT, PINNED, new_environment, run, uv
from tests.deployments.pages import assert_serves_the_demo
from tests.support.machine import require
from tests.support.pipelines import write_pipeline

pytestmark = pytest.mark.long


def run_the_demo(folder, shell):
    output = run("nilus", "demo", "--home", "home", cwd=folder, env=shell)
    assert len(re.findall(r"^  (?:shop|lakehouse)-\w+ +success", output, re.MULTILINE)) == 6
    assert "shop.raw.customers.first_name" in output
    assert "card_number (payment_card)" in output


@contextmanager
def nilus_ui(folder, shell):
    """Yields its process, and the address and password that it printed."""
    ui = Processes(folder)
    try:
        ui.start("ui", ["nilus", "ui", "--home", "home", "--port", "0"], shell)
        login = re.compile(r"Address +(\S+).*Password +(\S+)\n", re.DOTALL)
        yield ui, *ui.wait_for("the login", lambda: login.search(ui.log("ui").read_text())).groups()
    finally:
        ui.stop()


def test_a_wheel_built_from_the_source_archive(tmp_path):
    uv("build", "--out-dir", tmp_path / "dist", CHECKOUT)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    with new_environment(tmp_path, *PINNED, wheel) as shell:
        run_the_demo(tmp_path, shell)
        with nilus_ui(tmp_path, shell) as (_, url, password):
            assert_serves_the_demo(url, password)


def test_a_git_url_with_the_newest_dependencies(tmp_path):
    """This installs the last commit, not the files as they are now."""
    require((CHECKOUT / ".git").exists(), "this is not a git checkout")
    with new_environment(tmp_path, f"git+{CHECKOUT.as_uri()}") as shell:
        run_the_demo(tmp_path, shell)
        with nilus_ui(tmp_path, shell) as (_, url, password):
            assert_serves_the_demo(url, password)


def test_the_oldest_dependencies_beside_the_snowflake_provider(tmp_path):
    wanted = ["--resolution=lowest-direct", "--requirement", CHECKOUT / "pyproject.toml", CHECKOUT]
    beside = "apache-airflow-providers-snowflake==6.19.0"
    with new_environment(tmp_path, *wanted, beside) as shell:
        listed = json.loads(
            uv("pip", "list", "--format=json", "--python", tmp_path / "environment")
        )
        versions = {package["name"]: package["version"] for package in listed}
        assert versions["apache-airflow"] == "3.1.8"
        assert versions["snowflake-connector-python"].startswith("4.8.")
        assert versions["sqlalchemy"].startswith("2.0.")

        run_the_demo(tmp_path, shell)
        broken = write_pipeline(tmp_path / "home/dags/broken.yaml", mode="deeep")
        nightly = {"crons": ["0 2 * * *", "0 14 * * *"], "timezone": "Europe/Berlin"}
        write_pipeline(broken.with_name("nightly.yaml"), schedule=nightly)
        with nilus_ui(tmp_path, shell) as (ui, url, password), RestClient(url) as api:
            api.log_in("admin", password)
            assert_serves_the_demo(url, password)
            assert_is_a_failing_dag(ui, api, 'broken.yaml:6:9: .*did you mean "deep"')
            assert api.dag("nightly")["timetable_summary"] == "0 2 * * *, 0 14 * * *"
            assert {dag["relative_fileloc"] for dag in api.get("dags")["dags"]} == {"nilus_dags.py"}
            assert not api.import_errors()
            forms = api.get("providers")["providers"]
            assert {"airflow-provider-nilus", beside.partition("=")[0]} <= {
                form["package_name"] for form in forms
            }

            write_pipeline(broken)
            ui.wait_for("the mended file's DAG", lambda: api.dag("broken"))


def assert_is_a_failing_dag(ui, api, error):
    [dag] = ui.wait_for("the DAG", lambda: api.get("dags", tags="nilus-broken")["dags"])
    assert re.match(error, dag["description"])
    runs = f"dags/{dag['dag_id']}/dagRuns"
    [failed] = ui.wait_for("its run to fail", lambda: api.get(runs, state="failed")["dag_runs"])
    log = api.log(f"{runs}/{failed['dag_run_id']}", "fix-the-file")
    [cause] = [cause["exc_value"] for line in log for cause in line.get("error_detail") or ()] or [
        line["exc"] for line in log if "exc" in line
    ]
    assert re.match(error, cause)
