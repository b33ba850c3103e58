import pytest
import sqlalchemy as sa

from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.catalog.tables.runs import services, stage_runs
from airflow_provider_nilus.model.errors import NothingDoneError, SettingsError
from airflow_provider_nilus.model.scope import NameFilter, Scope
from tests.support.inventory import changes, days_on, live

pytestmark = pytest.mark.both_catalogs


def tables(schema, count):
    return [
        f"CREATE SCHEMA {schema}",
        *(f"CREATE TABLE {schema}.t{n} (a INT)" for n in range(count)),
    ]


def test_an_unchanged_rerun_writes_nothing(warehouse):
    warehouse.execute(
        "CREATE TABLE a (id INT PRIMARY KEY, s STRUCT(x INT[]), d INT DEFAULT 1)",
        "CREATE TABLE b (a INT REFERENCES a (id))",
        "CREATE VIEW v AS FROM a",
        "CREATE MACRO twice(x) AS 2 * x",
    )
    assert warehouse.run().written["new columns"] == 7
    assert not +warehouse.run().written
    assert changes(warehouse) == set()


def test_schema_history(warehouse):
    warehouse.execute(
        "CREATE TABLE t (a INT, b INT)",
        "CREATE TABLE old (a INT)",
        "CREATE VIEW v AS SELECT 1 AS x",
    )
    warehouse.run()
    warehouse.execute(
        "ALTER TABLE t ALTER a TYPE BIGINT",
        "ALTER TABLE t DROP b",
        "ALTER TABLE t ADD c TEXT",
        "DROP TABLE old",
        "CREATE TABLE new (a INT)",
        "CREATE OR REPLACE VIEW v AS SELECT 2 AS x",
    )
    warehouse.run()
    assert changes(warehouse) == {
        ("t", "retyped", "a", "INTEGER", "BIGINT"),
        ("t", "dropped", "b", "INTEGER", None),
        ("t", "added", "c", None, "VARCHAR"),
        ("old", "dropped", None, None, None),
        ("new", "added", None, None, None),
        (
            "v",
            "redefined",
            None,
            "CREATE VIEW v AS SELECT 1 AS x;",
            "CREATE VIEW v AS SELECT 2 AS x;",
        ),
    }


def test_a_dropped_table_revives_as_itself(warehouse):
    warehouse.execute("CREATE TABLE stays (a INT)", "CREATE TABLE t (a INT)")
    warehouse.run()
    before = set(warehouse.rows(sa.select(columns.c.id, columns.c.table_id)))
    warehouse.execute("DROP TABLE t")
    warehouse.run()
    assert live(warehouse) == {"main.stays"}
    warehouse.execute("CREATE TABLE t (a INT)")
    warehouse.run()
    assert live(warehouse) == {"main.stays", "main.t"}
    assert set(warehouse.rows(sa.select(columns.c.id, columns.c.table_id))) == before


def test_two_pipelines_share_entities_and_drop_only_what_they_saw(warehouse):
    warehouse.execute(*tables("a", 2), *tables("b", 2))
    warehouse.run(pipeline="all")
    warehouse.execute("DROP TABLE a.t0", "DROP TABLE b.t0")
    warehouse.run(pipeline="newcomer")
    assert len(live(warehouse)) == 4
    warehouse.run(pipeline="all", scope=Scope(schemas=NameFilter(("a",))))
    assert live(warehouse) == {"a.t1", "b.t0", "b.t1"}
    assert len(warehouse.rows(sa.select(services))) == 1


def test_a_table_pattern_drops_only_its_tables(warehouse):
    warehouse.execute(*tables("a", 2), *tables("b", 2))
    warehouse.run()
    warehouse.execute("DROP SCHEMA b CASCADE")
    warehouse.run(scope=Scope(only_tables="t0"))
    assert live(warehouse) == {"a.t0", "a.t1", "b.t1"}
    assert "b" in live(warehouse, "schema")
    warehouse.run()
    assert live(warehouse, "schema") == {"a", "main"}


@pytest.mark.parametrize("release", ["time", "confirmation"])
def test_a_mass_disappearance_is_held(warehouse, release):
    warehouse.execute(*tables("big", 11), *tables("small", 2))
    warehouse.run()
    warehouse.execute("DROP SCHEMA big CASCADE", "DROP TABLE small.t0")
    assert "11 of the 11 objects in shop.big" in warehouse.run().warnings[0]
    with days_on(2.9):
        assert warehouse.run().skipped["held drops"] == 11
    assert "big" in live(warehouse, "schema")
    assert "small.t0" not in live(warehouse)
    with days_on(3.1 if release == "time" else 2.95):
        assert not warehouse.run(confirm_drops=release == "confirmation").warnings
    assert live(warehouse) == {"small.t1"}
    assert "big" not in live(warehouse, "schema")


def test_many_small_schemas_vanishing_together_are_held_too(warehouse):
    warehouse.execute(*tables("a", 6), *tables("b", 6), *tables("c", 1))
    warehouse.run()
    warehouse.execute("DROP SCHEMA a CASCADE", "DROP SCHEMA b CASCADE")
    assert warehouse.run().skipped["held drops"] == 12


def test_older_evidence_changes_nothing(warehouse):
    warehouse.execute("CREATE TABLE t (a INT)", "CREATE TABLE u (a INT)")
    with days_on(1):
        warehouse.run()
    warehouse.execute("ALTER TABLE t ADD b INT", "DROP TABLE u")
    assert not +warehouse.run().written


def test_an_empty_listing_fails_and_drops_nothing_unless_confirmed(warehouse):
    warehouse.execute("CREATE TABLE t (a INT)")
    warehouse.run()
    warehouse.execute("DROP TABLE t")
    with pytest.raises(NothingDoneError, match="shows no table"):
        warehouse.run()
    assert live(warehouse) == {"main.t"}
    warehouse.run(confirm_drops=True)
    assert live(warehouse) == set()


def test_filters_that_keep_nothing_fail_and_idle_patterns_warn(warehouse):
    warehouse.execute(*tables("sales", 1))
    with pytest.raises(
        NothingDoneError, match="schema_filter keeps no schema of these: main, sales"
    ):
        warehouse.run(scope=Scope(schemas=NameFilter(("sails",))))
    report = warehouse.run(scope=Scope(tables=NameFilter(excludes=("_tmp$",))))
    assert report.warnings == ['the table_filter pattern "_tmp$" matches no table']


def test_definitions_lose_only_personal_values(warehouse):
    warehouse.execute(
        "CREATE TABLE t (state TEXT DEFAULT 'new', boss TEXT DEFAULT 'jo.doe@example.com')",
        "CREATE VIEW v AS FROM t WHERE state = 'paid' AND boss <> 'jo.doe@example.com'",
    )
    warehouse.run()
    stored = str(warehouse.rows(sa.select(entities)) + warehouse.rows(sa.select(columns)))
    assert "'paid'" in stored
    assert "'new'" in stored
    assert "jo.doe" not in stored


def test_a_run_that_cannot_connect_is_recorded(warehouse):
    with pytest.raises(SettingsError, match="there is no DuckDB file"):
        warehouse.run()
    [run] = warehouse.rows(sa.select(stage_runs))
    assert "no DuckDB file" in run.error
    assert not warehouse.path.exists()
