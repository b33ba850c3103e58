import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from airflow_provider_nilus.catalog.opening import open_catalog
from airflow_provider_nilus.catalog.retention import prune
from airflow_provider_nilus.catalog.tables import whole_schema
from airflow_provider_nilus.catalog.tables.coverage import coverage
from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.catalog.tables.lineage import edge_statements, edges
from airflow_provider_nilus.catalog.tables.profiles import table_profiles
from airflow_provider_nilus.catalog.tables.runs import stage_runs
from airflow_provider_nilus.catalog.tables.search import search_words
from airflow_provider_nilus.catalog.tables.usage import DAILY_TABLES, shape_texts
from airflow_provider_nilus.hooks.catalog import retention_days
from airflow_provider_nilus.model.errors import NilusError, SettingsError
from airflow_provider_nilus.model.scope import Scope
from airflow_provider_nilus.model.tags import Decision, Label
from tests.support.history import contents, table_ids, upstream
from tests.support.pages import DAGS
from tests.support.query_log import append, days_ago
from tests.support.rows import give_verdict
from tests.support.warehouse import Warehouse


def prune_in(days, warehouse, service_id=1):
    with open_catalog(warehouse.catalog_url) as catalog:
        return prune(catalog.for_service(service_id), None, days_ago(-days).date())


def values(warehouse, column, *where):
    return sorted(value for (value,) in warehouse.rows(sa.select(column).where(*where)))


def pruned(report):
    return {what: count for what, count in (+report.written).items() if "pruned" in what}


@pytest.fixture
def used(warehouse):
    """Two tables, joined 50 days ago and 5 days ago."""
    warehouse.execute("CREATE TABLE a (x INT, y INT)", "CREATE TABLE b (x INT)", logged=False)
    append(warehouse.log, days_ago(50), "SELECT y FROM a", "SELECT 1 FROM a JOIN b USING (x)")
    append(warehouse.log, days_ago(5), "SELECT 1 FROM a JOIN b USING (x)")
    warehouse.run()
    warehouse.run("usage", query_log_duration=60)
    return warehouse


def test_the_root_stage_prunes_usage_with_its_coverage_and_texts(used):
    assert pruned(used.run(retention_days=40)) == {
        "pruned covered days": 20,
        "pruned table days": 2,
        "pruned statement texts": 1,
    }
    for part in DAILY_TABLES:
        assert set(values(used, part.c.day)) <= {days_ago(5).date()}
    assert values(used, coverage.c.day)[0] == days_ago(40).date()
    [text] = values(used, shape_texts.c.text)
    assert "JOIN" in text
    assert used.export()["main.a"]["reads"] == 1


def test_a_pruned_day_is_read_again_only_once_the_retention_holds_it(used):
    before = contents(used)
    used.run(retention_days=40)
    report = used.run("usage", query_log_duration=60, full_refresh=True)
    assert "past the catalog's retention" in report.warnings[0]
    assert used.export()["main.a"]["reads"] == 1
    assert values(used, coverage.c.day)[0] == days_ago(40).date()

    used.run(retention_days=400)
    assert not used.run("usage", query_log_duration=60).warnings
    for table in *DAILY_TABLES, shape_texts, coverage:
        assert contents(used)[table.name] == before[table.name]


def test_a_run_without_the_setting_keeps_the_retention_that_the_source_has(used):
    used.run(retention_days=1000)
    assert not pruned(used.run())
    assert not prune_in(900, used)
    assert prune_in(960, used)["table days"] == 2


def test_a_second_pruning_on_one_day_takes_one_query(used):
    with open_catalog(used.catalog_url) as catalog:
        sent = []
        sa.event.listen(catalog.engine, "before_cursor_execute", lambda *it: sent.append(it[2]))
        prune(catalog.for_service(1), None, days_ago(0).date())
    assert len([statement for statement in sent if "FROM" in statement]) == 1


def test_a_source_that_no_pipeline_tends_is_pruned_by_anothers(used, tmp_path):
    (tmp_path / "other").mkdir()
    other = Warehouse(tmp_path / "other", used.catalog_url)
    other.execute("CREATE TABLE t (a INT)")
    assert not pruned(other.run(pipeline="other", retention_days=31))
    assert prune_in(360, other, service_id=2)["table days"] == 2


def test_the_newest_of_everything_stays(warehouse):
    warehouse.execute("CREATE TABLE t AS SELECT 1 AS a")
    warehouse.run()
    for name in "bc":
        warehouse.execute(f"ALTER TABLE t ADD {name} INT")
        warehouse.run()
        warehouse.run("profiler")
    with pytest.raises(NilusError):
        warehouse.run(scope=Scope(only_tables="nothing"))
    before = warehouse.export()
    newest_profile = values(warehouse, table_profiles.c.id)[-1:]

    assert not prune_in(400, warehouse)
    assert prune_in(402, warehouse) == {"runs": 3, "profiles": 1, "schema changes": 1}
    assert warehouse.export() == before
    assert values(warehouse, table_profiles.c.id) == newest_profile
    runs = sa.select(stage_runs.c.stage, stage_runs.c.error.is_(None)).order_by(stage_runs.c.id)
    assert warehouse.rows(runs) == [("metadata", True), ("profiler", True), ("metadata", False)]


def test_what_is_long_dropped_goes_unless_a_person_or_a_live_table_needs_it(warehouse):
    warehouse.execute(
        "CREATE SCHEMA old; CREATE TABLE old.plain (a INT); CREATE SCHEMA noted",
        "CREATE TABLE noted.judged (a INT)",
        "CREATE TABLE feeder (a INT)",
        "CREATE TABLE fed AS SELECT a, 1 AS spare, 2 AS judged FROM feeder",
    )
    warehouse.run()
    warehouse.run("lineage")
    for column in "judged.a", "fed.judged":
        give_verdict(warehouse, column, Label.EMAIL, Decision.CONFIRMED)
    warehouse.execute(
        "DROP SCHEMA old CASCADE; DROP SCHEMA noted CASCADE; DROP TABLE feeder",
        "ALTER TABLE fed DROP spare; ALTER TABLE fed DROP judged",
    )
    warehouse.run()
    assert not prune_in(399, warehouse)

    counts = prune_in(402, warehouse)
    assert (counts["dropped objects"], counts["dropped columns"]) == (2, 1)
    ids = table_ids(warehouse)
    assert ids.keys() == {"judged", "feeder", "fed"}
    assert values(warehouse, entities.c.schema, entities.c.level == "schema") == ["main", "noted"]
    assert values(warehouse, columns.c.name, columns.c.table_id == ids["fed"]) == ["a", "judged"]
    assert len(warehouse.rows(sa.select(whole_schema().tables["pii_verdicts"]))) == 2
    assert values(warehouse, search_words.c.rowid) == [ids["fed"]]


def test_only_lapsed_edges_go_with_their_statements(warehouse):
    tables = (f"CREATE TABLE {name} (a INT)" for name in ("old", "new", "t", "quiet"))
    warehouse.execute(*tables, logged=False)
    append(warehouse.log, days_ago(90), "INSERT INTO t FROM old", "INSERT INTO quiet FROM old")
    append(warehouse.log, days_ago(3), "INSERT INTO t FROM new")
    warehouse.run()
    warehouse.run("lineage", query_log_duration=100)
    lapsed = len(values(warehouse, edges.c.state, edges.c.state == "lapsed"))

    report = warehouse.run(retention_days=31)
    assert pruned(report) == {"pruned lapsed edges": lapsed, "pruned statement texts": 1}
    assert upstream(warehouse, "t")[0] == ["new"]
    assert upstream(warehouse, "quiet")[0] == ["old"]
    assert len(values(warehouse, edge_statements.c.text)) == 2
    again = warehouse.run("lineage", query_log_duration=100)
    assert again.skipped["days already covered"] >= 88


@pytest.mark.parametrize("text", ["30", "-1", "a year", "1e3", "36501"])
def test_a_bad_retention_is_refused(monkeypatch, text):
    monkeypatch.setenv("AIRFLOW__NILUS__RETENTION_DAYS", text)
    with pytest.raises(SettingsError, match=r"retention_days cannot be .* from 31 to 36500"):
        retention_days()


def test_nilus_run_prunes_to_the_setting(used, monkeypatch):
    file = used.folder / "shop.yaml"
    file.write_text((DAGS / "shop.yaml").read_text().replace("data/", "").replace("raw", "main"))
    monkeypatch.setenv("AIRFLOW__NILUS__CATALOG_URL", used.catalog_url)
    monkeypatch.setenv("AIRFLOW__NILUS__RETENTION_DAYS", "40")
    command = [Path(sys.executable).with_name("nilus"), "run", file, "--stage", "metadata"]
    assert "pruned table days 2" in subprocess.check_output(command, text=True)
