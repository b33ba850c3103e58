import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from airflow_provider_nilus.demo.shop import build_shop

SHOP = (Path(__file__).parents[2] / "dags/shop.yaml").read_text()


def nilus(folder, *arguments, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("AIRFLOW")}
    environment |= {"AIRFLOW_HOME": str(folder / "home"), **variables}
    command = [Path(sys.executable).with_name("nilus"), *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop.yaml").write_text(SHOP)
    return tmp_path


def test_all_stages_fill_the_catalog_with_no_airflow_set_up(folder):
    build_shop(folder / "data")
    ran = nilus(folder, "run", "shop.yaml")
    assert ran.returncode == 0, ran.stderr
    assert "classification of shop took" in ran.stdout
    assert not (folder / "home/airflow.db").exists()

    exported = nilus(folder, "export").stdout
    tables = {f"{t['schema']}.{t['name']}": t for t in map(json.loads, exported.splitlines())}
    value = tables["mart.customer_value"]
    assert (value["row_count"], value["reads"]) == (3000, 55)
    assert value["upstream"] == ["shop.staging.customers", "shop.staging.order_lines"]
    contact = next(column for column in value["columns"] if column["name"] == "contact")
    assert (contact["pii"], contact["upstream"]) == ("email", ["shop.staging.customers.email"])
    assert contact["profile"]["null_count"] == 0
    assert "@example." not in exported

    assert nilus(folder, "run", "shop.yaml").returncode == 0
    assert nilus(folder, "export").stdout == exported


def test_a_long_stage_prints_its_progress(folder):
    build_shop(folder / "data")
    script = (
        "from airflow_provider_nilus import cli;"
        "from airflow_provider_nilus.services import watching;"
        "watching.PROGRESS_SECONDS = 0.001; cli.app()"
    )
    command = [sys.executable, "-c", script, "run", "shop.yaml", "--stage", "metadata"]
    environment = os.environ | {"AIRFLOW__NILUS__CATALOG_URL": f"sqlite:///{folder}/nilus.db"}
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    assert "metadata of shop after 0:00:0" in printed


def test_a_failed_root_stops_the_run(folder):
    ran = nilus(folder, "run", "shop.yaml")
    assert ran.returncode == 1
    assert "metadata of shop failed: there is no DuckDB file" in ran.stderr
    assert "lineage" not in ran.stdout + ran.stderr


def test_a_stage_that_the_mode_lacks_is_refused(folder):
    (folder / "shop.yaml").write_text(SHOP.replace("deep", "shallow"))
    ran = nilus(folder, "run", "shop.yaml", "--stage", "usage")
    assert (ran.returncode, "no usage stage" in ran.stderr) == (1, True)


def test_export_says_when_there_is_no_catalog(folder):
    exported = nilus(folder, "export")
    assert (exported.returncode, exported.stdout) == (1, "")
    assert "there is no catalog at" in exported.stderr
