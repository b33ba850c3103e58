from datetime import UTC, datetime
from types import SimpleNamespace

import duckdb
import pytest
from airflow.sdk import DAG
from airflow.sdk.exceptions import AirflowFailException

from airflow_provider_nilus.factory import load_dags
from airflow_provider_nilus.operators import NilusMetadataOperator
from tests.support.pipeline_files import source
from tests.support.pipelines import write_pipeline
from tests.support.rules import write_rules

NEVER = "{platform: '*', schemas: main, datasets: notes, filter: exclude_this}"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__NILUS__CATALOG_URL", f"sqlite:///{tmp_path}/catalog.db")
    with duckdb.connect(tmp_path / "shop.duckdb") as shop:
        shop.execute("CREATE TABLE orders (id INT); CREATE TABLE notes (id INT)")
    return tmp_path


def tables_read(task):
    due = datetime(2027, 1, 1, tzinfo=UTC)
    run = SimpleNamespace(run_id="run", conf={}, run_after=due, start_date=due, clear_number=0)
    return task.execute({"dag_run": run, "params": task.dag.params.dump()})["read"]["tables"]


def test_a_files_dag_runs_under_the_rules_that_it_was_built_with(data):
    write_rules(data, NEVER)
    write_pipeline(data / "crm.yaml")
    task = load_dags(data)["crm"].get_task("crm-metadata")
    write_rules(data)
    assert tables_read(task) == 1


def test_a_hand_written_dag_obeys_the_project_over_its_file(data):
    dag = DAG("nightly")
    dag.fileloc = str(data / "dags" / "own" / "nightly.py")
    shop = source("duckdb", "metadata+duckdb://shop.duckdb")
    task = NilusMetadataOperator(task_id="list", source=shop, folder=data, dag=dag)
    write_rules(data / "dags", NEVER)
    assert tables_read(task) == 1
    write_rules(data / "dags", NEVER.replace("schemas", "schema"))
    with pytest.raises(AirflowFailException, match=r"nilus-project.yaml:4:\d+: unknown key"):
        tables_read(task)


def test_the_stored_doc_changes_with_the_pipelines_own_rules_alone(tmp_path):
    def doc(*rules):
        write_rules(tmp_path, *rules)
        return load_dags(tmp_path)["crm"].doc_md

    write_pipeline(tmp_path / "crm.yaml")
    others = "{platform: shop, schemas: a}"
    assert doc(others) == doc() != doc(NEVER) == doc(others, NEVER)
    assert "notes" in doc(NEVER)
    many = [NEVER.replace("notes", f"t{number}") for number in range(30)]
    assert doc(*many, NEVER) != doc(*many, NEVER.replace("notes", "pay"))
