from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from airflow_provider_nilus.catalog.usage import popularity, reads_of
from airflow_provider_nilus.model.errors import NothingDoneError, SettingsError
from airflow_provider_nilus.model.queries import Extract, QueryGroup
from airflow_provider_nilus.stages.usage import day
from tests.support.history import all_time, contents, table_ids, usage_of
from tests.support.query_log import append, days_ago

both_catalogs = pytest.mark.both_catalogs

JOIN = "SELECT c.city FROM raw.orders o JOIN raw.customers c ON c.id = o.customer_id"


def counts(rows, name):
    return {getattr(row, name): (row.reads, row.writes, row.view_reads) for row in rows}


def daily(shop, table):
    return list(counts(usage_of(shop, table).days, "day").values())


def history_of(*groups, **gaps):
    return SimpleNamespace(read_counts=lambda window, limit: Extract(groups, **gaps))


@both_catalogs
def test_reads_writes_columns_shapes_and_joins(shop):
    shop.execute(
        *(f"SELECT amount FROM raw.orders WHERE status IN ('hunter{n}')" for n in range(3)),
        JOIN,
        "USE raw",
        "INSERT INTO main.ledger (id) SELECT a.id FROM orders a, orders b",
        "UPDATE main.ledger SET amount = amount + 1",
    )
    assert shop.run("usage").written["table days"] == 3
    orders = usage_of(shop, "orders")
    assert daily(shop, "orders") == [(5, 0, 0)]
    assert daily(shop, "ledger") == [(0, 2, 0)]
    assert counts(orders.columns, "column_name") == {
        "amount": (3, 0, 0),
        "status": (3, 0, 0),
        "customer_id": (1, 0, 0),
        "id": (1, 0, 0),
    }
    top = orders.shapes[0]
    assert (top.text, top.runs) == ("SELECT amount FROM raw.orders WHERE status IN (?)", 3)
    ids = table_ids(shop)
    assert orders.joins == [("customer_id", ids["customers"], "id", 1)]
    assert usage_of(shop, "customers").joins == [("id", ids["orders"], "customer_id", 1)]
    assert "hunter" not in repr(contents(shop))


@both_catalogs
def test_reruns_and_other_pipelines_never_count_twice(shop):
    shop.execute(JOIN, JOIN)
    shop.run("usage")
    before = contents(shop)
    report = shop.run("usage")
    assert (report.skipped["unchanged table days"], +report.written) == (2, {})
    assert contents(shop) == before
    shop.execute(JOIN)
    shop.run(pipeline="other")
    for pipeline in "test", "other":
        shop.run("usage", pipeline, query_log_duration=5)
    orders = table_ids(shop)["orders"]
    with shop.reading() as connection:
        assert reads_of(connection, [orders]) == {orders: 3}


def test_our_own_statements_are_not_usage(shop):
    for stage in "metadata", "profiler", "classification", "usage":
        shop.run(stage)
    assert contents(shop)["table_usage"] == []


def test_a_read_that_saw_less_leaves_the_day_alone(shop):
    shop.execute("SELECT id FROM raw.orders", "SELECT amount FROM raw.orders")
    shop.run("usage")
    before = usage_of(shop, "orders")
    assert shop.run("usage", result_limit=1).skipped["table days seen more fully before"] == 1
    shop.log.unlink()  # rotated
    shop.execute("SELECT status FROM raw.orders")
    shop.run("usage")
    assert usage_of(shop, "orders") == before


def test_a_read_of_a_view_counts_separately_for_what_lies_under_it(shop):
    shop.execute(
        "CREATE VIEW paid AS SELECT id, amount FROM raw.orders WHERE status = 'paid'",
        "CREATE VIEW top AS SELECT id AS order_id, amount FROM paid",
        "SELECT order_id FROM top",
        "SELECT count(*) FROM top, paid",
    )
    shop.run()
    shop.run("usage")
    assert daily(shop, "top") == [(2, 1, 0)]
    assert daily(shop, "paid") == [(1, 1, 2)]
    assert daily(shop, "orders") == [(0, 0, 2)]
    columns = counts(usage_of(shop, "orders").columns, "column_name")
    assert columns == {"status": (0, 0, 2), "id": (0, 0, 1)}


@both_catalogs
def test_users_run_time_and_bytes(shop, offer):
    def group(user, runs, text):
        return QueryGroup(days_ago(0), runs, text, "shop", "raw", user, runs / 2, runs * 2**32)

    offer(
        history=history_of(
            group("LOADER", 2, "SELECT id FROM orders WHERE id = 1"),
            group("REPORTS", 5, "SELECT id FROM orders WHERE id = 2"),
            group("REPORTS", 1, "SELECT amount FROM orders"),
        )
    )
    shop.run("usage")
    orders = usage_of(shop, "orders")
    assert [(row.reads, row.users, row.last_used_at) for row in orders.days] == [
        (8, 2, days_ago(0))
    ]
    assert [(row.user_name, row.reads) for row in orders.users] == [("REPORTS", 6), ("LOADER", 2)]
    top = orders.shapes[0]
    assert (top.runs, top.seconds, top.bytes_scanned) == (7, 3.5, 7 * 2**32)


@both_catalogs
def test_popularity(shop):
    append(shop.log, days_ago(1), JOIN, "FROM raw.orders")
    append(shop.log, days_ago(0), "FROM raw.orders", "FROM ledger")
    shop.run("usage")
    with shop.reading() as connection:
        ranked = popularity(connection, 1, all_time())
    assert [(row.rank, row.name) for row in ranked] == [
        (1, "orders"),
        (2, "ledger"),
        (2, "customers"),
    ]


def test_rare_shapes_are_forgotten_but_still_counted(shop, monkeypatch):
    monkeypatch.setattr(day, "MOST_SHAPES", 4)
    rare = [f"SELECT id AS name_{n} FROM ledger" for n in range(20)]
    append(shop.log, days_ago(0), *rare, *["FROM ledger"] * 3)
    shop.run("usage")
    shapes = usage_of(shop, "ledger").shapes
    assert daily(shop, "ledger") == [(23, 0, 0)]
    assert len(shapes) <= 4
    assert (shapes[0].text, shapes[0].runs) == ("FROM ledger", 3)


def test_history_that_is_all_hidden_fails_with_the_grant(shop, offer):
    hidden = Counter({days_ago(0).date(): 9})
    offer(history=history_of(hidden=hidden, advice="join databricks_pii_access"))
    with pytest.raises(NothingDoneError, match="databricks_pii_access"):
        shop.run("usage")


def test_without_history_the_stage_fails_with_the_fix(shop):
    with pytest.raises(SettingsError, match="query_log="):
        shop.run("usage", endpoint=replace(shop.endpoint, options={}))
