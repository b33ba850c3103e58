import json
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.catalog.tables.usage import column_usage, table_usage, task_usage
from airflow_provider_nilus.model.authors import author_of
from airflow_provider_nilus.model.queries import Extract, Query, QueryGroup
from airflow_provider_nilus.stages.history import hops, tasks
from tests.support.history import contents
from tests.support.query_log import days_ago

both_catalogs = pytest.mark.both_catalogs

LOAD = "INSERT INTO ledger SELECT id, amount FROM raw.orders"
STAGE = "CREATE OR REPLACE TEMP TABLE staged AS SELECT id, amount FROM raw.orders"
UNSTAGE = "INSERT INTO ledger SELECT id, amount FROM staged"
DBT_TABLE = (
    "CREATE TABLE ledger__dbt_tmp AS SELECT id, amount FROM raw.orders",
    "ALTER TABLE ledger RENAME TO ledger__dbt_backup",
    "ALTER TABLE ledger__dbt_tmp RENAME TO ledger",
    "DROP TABLE ledger__dbt_backup",
)
DBT_INCREMENTAL = (
    "SELECT max(id) FROM ledger",
    "SELECT * FROM (SELECT id, amount FROM raw.orders) WHERE false",
    "CREATE TEMP TABLE ledger__dbt_tmp7 AS SELECT id, amount FROM raw.orders"
    " WHERE id > (SELECT max(id) FROM ledger)",
    "DELETE FROM ledger WHERE id IN (SELECT id FROM ledger__dbt_tmp7)",
    "INSERT INTO ledger (id, amount) SELECT id, amount FROM ledger__dbt_tmp7",
)


def by(task, *statements, run="r1", **more):
    tag = json.dumps({"dag_id": "d", "task_id": task, "run_id": run, **more})
    return [f"/* {tag} */ {sql}" for sql in statements]


def by_dbt(node, *statements):
    return [f'{sql}\n/* {{"app": "dbt", "node_id": "{node}"}} */' for sql in statements]


def done(shop, *fields):
    query = sa.select(entities.c.name, task_usage).join_from(task_usage, entities)
    return {
        (row.name, row.task_id or row.model): tuple(getattr(row, field) for field in fields)
        for row in shop.rows(query)
    }


def used(shop):
    tables = sa.select(entities.c.name, table_usage.c.uses).join_from(table_usage, entities)
    name = entities.c.name + "." + column_usage.c.column_name
    columns = sa.select(name, column_usage.c.uses).join_from(column_usage, entities)
    return {name for query in (tables, columns) for name, uses in shop.rows(query) if uses}


def timed(*statements):
    """Both feeds of a history in which each statement took 12 seconds."""
    common = {"database": "shop", "schema": "main", "seconds": 12.0}
    at = days_ago(0)
    writes = [Query("q", "c", at, text, author=author_of(text), **common) for text in statements]
    groups = [QueryGroup(at, 1, text, author=author_of(text), **common) for text in statements]
    return SimpleNamespace(
        read_writes=lambda window, limit: Extract(writes),
        read_counts=lambda window, limit: Extract(groups[::-1]),
    )


@both_catalogs
def test_tasks_are_kept_apart_and_their_runs_together(shop):
    shop.execute("CREATE VIEW big AS SELECT id FROM ledger", logged=False)
    shop.run()
    for run in "r1", "r3", "r2":
        shop.execute(*by("load", LOAD, run=run, password="hunter2"))
    shop.execute(*by("again", LOAD), *by("report", "FROM big JOIN ledger USING (id)"), LOAD)
    assert shop.run("usage").read["history rows"] == 5  # with the fixture's own statement
    assert done(shop, "reads", "writes", "last_run_id") == {
        ("orders", "load"): (3, 0, "r2"),
        ("ledger", "load"): (0, 3, "r2"),
        ("orders", "again"): (1, 0, "r1"),
        ("ledger", "again"): (0, 1, "r1"),
        ("big", "report"): (1, 0, "r1"),
        ("ledger", "report"): (1, 0, "r1"),
    }
    shop.run("lineage")
    assert "hunter2" not in repr(contents(shop))


@both_catalogs
@pytest.mark.parametrize("stages", [("lineage", "usage"), ("usage", "lineage")])
def test_the_two_feeds_never_count_twice(shop, stages):
    shop.execute(*by("load", LOAD, LOAD), *by("report", "FROM ledger"))
    for stage in stages * 2:
        shop.run(stage)
    expected = {
        ("orders", "load"): (2, 0),
        ("ledger", "load"): (0, 2),
        ("ledger", "report"): (1, 0),
    }
    assert done(shop, "reads", "writes") == expected
    shop.execute(*by("load", LOAD, run="r2"))
    shop.run("lineage")
    assert done(shop, "reads", "writes") == expected | {("ledger", "load"): (0, 3)}
    shop.run("lineage", result_limit=1)
    assert done(shop, "writes", "last_run_id")["ledger", "load"] == (3, "r2")


def test_lineage_alone_learns_the_writers_but_not_of_what_was_undone(shop):
    shop.execute(*by("load", LOAD), "BEGIN", *by("undone", LOAD), "ROLLBACK")
    shop.run("lineage")
    assert done(shop, "reads", "writes") == {("ledger", "load"): (0, 1)}


@pytest.mark.parametrize("stage", ["lineage", "usage"])
@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (by("t", STAGE, UNSTAGE), {("ledger", "t"): (1, 24)}),
        (
            by("t", STAGE, UNSTAGE, "INSERT INTO raw.refunds FROM staged"),
            {("ledger", "t"): (1, 18), ("refunds", "t"): (1, 18)},
        ),
        (
            by("a", STAGE, UNSTAGE) + by("b", STAGE, "INSERT INTO raw.refunds FROM staged"),
            {("ledger", "a"): (1, 24), ("refunds", "b"): (1, 24)},
        ),
        (
            by(
                "t",
                STAGE,
                "CREATE TEMP TABLE b AS FROM staged",
                "CREATE OR REPLACE TABLE ledger AS FROM b",
            ),
            {("ledger", "t"): (1, 36)},
        ),
        (
            by("a", STAGE.replace("TEMP ", "")) + by("b", UNSTAGE),
            {("ledger", "a"): (0, 12), ("ledger", "b"): (1, 12)},
        ),
        (by("t", "CREATE OR REPLACE TABLE ledger AS FROM misspelt"), {}),
        (by_dbt("model.p.ledger", *DBT_TABLE), {("ledger", "model.p.ledger"): (1, 24)}),
        (by_dbt("model.p.ledger", *DBT_INCREMENTAL), {("ledger", "model.p.ledger"): (2, 36)}),
    ],
)
def test_time_belongs_to_the_final_table_once(shop, offer, stage, statements, expected):
    offer(history=timed(*statements))
    shop.run(stage)
    assert {
        key: row for key, row in done(shop, "writes", "seconds").items() if any(row)
    } == expected


ORDERS = {"orders", "orders.id", "orders.amount"}


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (["SELECT * FROM ledger"], {"ledger", "ledger.id", "ledger.amount"}),
        (["SELECT count(*) FROM ledger"], {"ledger"}),
        (["SELECT id FROM recent"], {"recent", "recent.id", "orders", "orders.id"}),
        ([LOAD, "INSERT INTO ledger FROM recent", "INSERT INTO ledger FROM ledger"], set()),
        (["MERGE INTO ledger USING raw.orders USING (id) WHEN MATCHED THEN DELETE"], set()),
        (["DELETE FROM ledger WHERE id IN (SELECT id FROM raw.orders)"], {"orders", "orders.id"}),
        (["COPY (SELECT id, amount FROM raw.orders) TO '{folder}/out.csv'"], ORDERS),
        (
            [
                "ATTACH ':memory:' AS x",
                "CREATE TABLE x.main.t AS SELECT id, amount FROM raw.orders",
            ],
            ORDERS,
        ),
        ([STAGE, UNSTAGE], set()),
        ([STAGE], ORDERS),
        ([STAGE, UNSTAGE, "FROM staged"], ORDERS),
        ([STAGE, UNSTAGE, "COPY staged TO '{folder}/out.csv'"], ORDERS),
        (by_dbt("test.p.not_null.1", "SELECT id FROM ledger WHERE id IS NULL"), set()),
        (by_dbt("model.p.ledger", *DBT_TABLE), set()),
        (by_dbt("model.p.ledger", *DBT_INCREMENTAL), set()),
        (by_dbt("model.p.ledger", "SELECT id FROM raw.refunds", LOAD), {"refunds", "refunds.id"}),
    ],
)
def test_which_reads_are_uses(shop, tmp_path, statements, expected):
    shop.execute("CREATE VIEW recent AS SELECT id, amount FROM raw.orders", logged=False)
    shop.run()
    shop.execute(*(sql.replace("{folder}", str(tmp_path)) for sql in statements))
    shop.run("usage")
    assert used(shop) == expected


def test_past_its_limits_a_day_warns_and_errs_towards_use(shop, monkeypatch):
    monkeypatch.setattr(tasks, "MOST_PAIRS", 2)
    monkeypatch.setattr(hops, "MOST_LINKS", 1)
    shop.execute(STAGE, UNSTAGE, *(by(f"t{n}", "DELETE FROM ledger")[0] for n in range(5)))
    assert any("new every time" in warning for warning in shop.run("usage").warnings)
    assert (len(done(shop)), used(shop)) == (2, ORDERS)
