from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa
import time_machine

from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.lookup import all_services
from airflow_provider_nilus.catalog.opening import open_catalog
from airflow_provider_nilus.catalog.tables.edits import edit_log
from airflow_provider_nilus.catalog.tables.tags import findings
from airflow_provider_nilus.model.tags import Decision, Label
from airflow_provider_nilus.stages.classification.flow import refresh_inherited_tags
from tests.support.rows import give_verdict, labels, profiles, tags

pytestmark = pytest.mark.both_catalogs

USERS = """
    CREATE TABLE users AS
    SELECT range AS id, 'u' || range || '@example.org' AS c1, true AS email_verified FROM range(50)
"""
CHAIN = (
    USERS,
    "CREATE VIEW staged AS SELECT lower(c1) AS a, md5(c1) AS b, length(c1) AS c FROM users",
    "CREATE VIEW mart AS SELECT a AS d, count(a) AS e FROM staged GROUP BY a",
)


def classify(warehouse, *statements):
    warehouse.execute(*statements)
    warehouse.run()
    return warehouse.run("classification")


def test_tables_are_sampled_once_and_views_are_judged_by_name(warehouse):
    report = classify(warehouse, USERS, "CREATE VIEW v AS SELECT error('read')::TEXT AS last_name")

    assert labels(warehouse) == {"users.c1": "email", "v.last_name": "person_name"}
    assert tags(warehouse)["users.c1"][0].reason == "100% of the sampled values are email addresses"
    assert (report.details["statements"], report.failed) == (1, 0)
    assert classify(warehouse).details["statements"] == 0


def test_nested_fields_and_json_are_tagged_by_path(warehouse):
    classify(
        warehouse,
        """
        CREATE TABLE events AS SELECT {'who': [{'k': 'a@example.org'}], 'n': 1} AS s,
            '{"card": "4111 1111 1111 1111"}'::JSON AS j, {'ip': '203.0.113.9'}::VARIANT AS v
        """,
    )

    found = {name: [(t.path, t.label) for t in listed] for name, listed in tags(warehouse).items()}
    assert found == {
        "events.s": [("who.k", "email")],
        "events.j": [("card", "payment_card")],
        "events.v": [("ip", "ip_address")],
    }


def test_a_table_is_sampled_again_once_filled_altered_or_a_month_older(warehouse):
    assert classify(warehouse, "CREATE TABLE t (a TEXT, b TEXT)").details["statements"] == 0
    classify(warehouse, "INSERT INTO t VALUES ('a@example.org', 'x')")
    assert labels(warehouse) == {"t.a": "email"}

    classify(warehouse, "ALTER TABLE t ADD c TEXT DEFAULT '+44 20 7946 0018'")
    assert labels(warehouse) == {"t.a": "email", "t.c": "phone"}

    classify(warehouse, "UPDATE t SET a = 'x', b = 'b@example.org'")
    assert "t.b" not in labels(warehouse)
    with time_machine.travel(datetime.now(UTC) + timedelta(days=31)):
        classify(warehouse)
    assert labels(warehouse) == {"t.b": "email", "t.c": "phone"}


def test_an_unreadable_table_keeps_its_tags_and_is_judged_by_name(warehouse):
    classify(warehouse, USERS)
    warehouse.execute("ALTER TABLE users ADD iban TEXT")
    warehouse.run()
    warehouse.execute("DROP TABLE users")

    report = warehouse.run("classification")

    assert labels(warehouse) == {"users.c1": "email", "users.iban": "bank_account"}
    assert "grant SELECT" in report.warnings[0]


def test_a_failing_column_costs_only_itself(warehouse):
    report = classify(
        warehouse,
        "CREATE TABLE t (s TEXT, broken AS (s::INTEGER))",
        "INSERT INTO t VALUES ('1')",
        "UPDATE t SET s = 'ada@example.org'",
    )

    assert labels(warehouse) == {"t.s": "email"}
    assert report.failures == [("shop.main.t.broken", "DuckDB raised ConversionException")]


@pytest.mark.parametrize("order", [("lineage", "classification"), ("classification", "lineage")])
def test_tags_follow_values_but_not_hashes_or_counts(warehouse, order):
    warehouse.execute(*CHAIN)
    for stage in "metadata", *order:
        warehouse.run(stage)

    assert labels(warehouse) == dict.fromkeys(["users.c1", "staged.a", "mart.d"], "email")
    assert (
        tags(warehouse)["mart.d"][0].reason == "flows from shop.main.users.c1 -> shop.main.staged.a"
    )

    warehouse.execute("CREATE OR REPLACE VIEW staged AS SELECT md5(c1) AS a FROM users")
    for stage in "metadata", *order:
        warehouse.run(stage)
    assert labels(warehouse) == {"users.c1": "email"}


def test_a_tagged_field_flows_only_to_what_takes_it(warehouse):
    classify(
        warehouse,
        "CREATE TABLE t AS SELECT {'login': 'a@example.org', 'plan': 'gold'} AS s",
        "CREATE VIEW v AS SELECT s AS whole, s.login AS a, s.plan AS b FROM t",
    )
    warehouse.run("lineage")

    paths = {name: listed[0].path for name, listed in tags(warehouse).items()}
    assert paths == {"t.s": "login", "v.whole": "login", "v.a": ""}


def test_an_inherited_tag_erases_values(warehouse):
    classify(
        warehouse,
        "CREATE TABLE people AS SELECT 10115 AS zip",
        "CREATE TABLE copied AS SELECT zip AS n FROM people",
    )
    warehouse.run("profiler")
    assert profiles(warehouse)["copied.n"]["max"] == 10115

    warehouse.run("lineage")

    assert profiles(warehouse)["copied.n"]["max"] is None


def test_verdicts_outlive_runs_steer_the_flow_and_are_logged(warehouse):
    classify(warehouse, *CHAIN)
    warehouse.run("lineage")
    give_verdict(warehouse, "staged.a", Label.EMAIL, Decision.REJECTED)
    give_verdict(warehouse, "users.id", Label.DEVICE_ID, Decision.CONFIRMED)

    for stage in "metadata", "classification", "lineage":
        warehouse.run(stage, full_refresh=True)

    assert labels(warehouse) == {"users.c1": "email", "users.id": "device_id"}
    log = warehouse.rows(sa.select(edit_log.c["value", "actor"]).order_by(edit_log.c.id))
    assert log == [("rejected", "steward"), ("confirmed", "steward")]


def refresh(warehouse, judged=None):
    with warehouse.reading() as connection:
        [service_id] = all_services(connection)
    with open_catalog(warehouse.catalog_url) as catalog:
        return refresh_inherited_tags(catalog, service_id, judged)


def test_following_one_verdict_leaves_nothing_for_a_whole_flow(warehouse):
    classify(
        warehouse,
        *CHAIN,
        "CREATE TABLE other AS SELECT id, c1 FROM users",
        "CREATE TABLE merged AS SELECT a FROM staged UNION ALL SELECT c1 FROM other",
        "CREATE TABLE last AS SELECT a FROM merged",
    )
    warehouse.run("lineage")
    states = set()
    for decision in Decision.REJECTED, Decision.CONFIRMED, None:
        for name in "staged.a", "other.c1", "users.c1":
            give_verdict(warehouse, name, Label.EMAIL, decision)
            *_, judged = warehouse.rows(sa.select(edit_log.c.column_id).order_by(edit_log.c.id))
            refresh(warehouse, judged)
            followed = sorted(warehouse.rows(sa.select(findings)))
            refresh(warehouse)
            assert sorted(warehouse.rows(sa.select(findings))) == followed
            states.add(len(followed))
    assert len(states) > 2


def test_a_verdict_flows_without_the_source(warehouse):
    classify(warehouse, *CHAIN)
    warehouse.run("lineage")
    warehouse.path.unlink()
    give_verdict(warehouse, "staged.b", Label.CREDENTIAL, Decision.CONFIRMED)
    give_verdict(warehouse, "users.c1", Label.EMAIL, Decision.REJECTED)

    assert refresh(warehouse).tagged_columns == 0
    assert labels(warehouse) == {"staged.b": "credential"}

    give_verdict(warehouse, "users.c1", Label.EMAIL, None)
    assert refresh(warehouse).tagged_columns == 2


def test_a_verdict_given_while_tags_are_worked_out_is_followed(warehouse, monkeypatch):
    classify(warehouse, *CHAIN)
    warehouse.run("lineage")
    give_verdict(warehouse, "users.c1", Label.PHONE, Decision.CONFIRMED)
    write = Catalog.write

    def overtaken(catalog):
        monkeypatch.setattr(Catalog, "write", write)
        give_verdict(warehouse, "users.c1", Label.PHONE, None)
        return write(catalog)

    monkeypatch.setattr(Catalog, "write", overtaken)
    refresh(warehouse)

    assert [tag.label for tag in tags(warehouse)["mart.d"]] == ["email"]
