"""The helpers with which people schedule their own DAGs."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from airflow.sdk import DAG, Asset, AssetAlias

from airflow_provider_nilus.events import changes_in, new_pii, schema_changes
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.operators import NilusMetadataOperator
from tests.support.pages import DAGS


def test_case_and_quotes_do_not_matter_and_airflow_keeps_the_name_as_the_uri():
    asset = schema_changes("Shop", 'DB."Raw".`a://b?c#d`')
    assert (
        asset == schema_changes("shop", "db.raw.a://b?c#d") != new_pii("shop", "db.raw.a://b?c#d")
    )
    assert asset.uri == asset.name


def test_a_name_that_could_never_match_is_refused():
    with pytest.raises(SettingsError, match=r"database\.schema\.table"):
        schema_changes("shop", "raw.orders")


def test_a_repeated_change_is_given_once_and_foreign_events_are_left_out():
    ours = SimpleNamespace(extra={"topic": "new-pii", "changes": [{"id": "1"}]})
    foreign = SimpleNamespace(extra={"changes": 3})
    assert changes_in({"a": [ours, foreign], "b": [ours]}) == [{"id": "1"}]


def test_a_task_keeps_its_own_outlets_beside_the_alias():
    source = {"address": "metadata+duckdb://a.duckdb", "options": {"service_type": "duckdb"}}
    task = NilusMetadataOperator(task_id="a", source=source, dag=DAG("d"), outlets=[Asset("own")])
    assert task.outlets == [Asset("own"), AssetAlias("nilus/d")]


def test_the_example_imports_only_light_modules():
    code = "import runpy, sys; runpy.run_path('on_shop_change.py'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=DAGS, text=True).split()
    ours = {name.split(".")[1] for name in modules if name.startswith("airflow_provider_nilus.")}
    assert "events" in ours
    assert not ours & {"catalog", "operators", "resource", "services", "sources", "sql"}
