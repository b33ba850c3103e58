import json
import os
from pathlib import Path

import pytest
import sqlalchemy as sa
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.publishing import Namespaces
from airflow_provider_nilus.model.tags import Decision, Label, Verdict
from airflow_provider_nilus.services import editing
from airflow_provider_nilus.services.browsing import Browsing
from airflow_provider_nilus.services.openlineage.events import export_events
from airflow_provider_nilus.services.openlineage.names import snowflake_authority
from tests.standins.databricks import system as databricks
from tests.standins.snowflake import system as snowflake
from tests.support.pages import ADMINISTRATOR, catalog_the_demo
from tests.support.receiver import label

PEOPLE, BEST = "shop.main.people", "shop.main.best"
BY_A_TASK = '/* {"dag_id": "daily", "task_id": "sum", "run_id": "r"} */ '


def exported(url, **namespaces):
    return {label(event): event for event in export_events(url, Namespaces(**namespaces))}


def facets(event):
    return event["dataset"]["facets"]


@pytest.fixture
def browsing(shop):
    opened = Browsing(shop.catalog_url)
    yield opened
    opened.close()


def id_of(shop, table, name):
    return shop.rows(sa.select(table.c.id).filter_by(name=name))[0].id


def test_the_receiver_ends_with_what_the_export_says(shop, run, receiver):
    for stage in Stage:
        assert not [w for w in run(stage).warnings if "OpenLineage" in w]
    got = receiver.take()
    assert {k: e | {"eventTime": 0} for k, e in got.items()} == {
        k: e | {"eventTime": 0} for k, e in exported(shop.catalog_url).items()
    }
    people = facets(got[PEOPLE])
    assert people["schema"]["fields"][2]["fields"][1] == {"name": "floor", "type": "INTEGER"}
    assert people["documentation"]["description"] == "Everyone"
    assert {"key": "pii", "value": "email", "source": "NILUS", "field": "email"} in people["tags"][
        "tags"
    ]
    metrics = people["dataQualityMetrics"]
    assert (metrics["rowCount"], metrics["columnMetrics"]["score"]["max"]) == (40, 7039)
    assert metrics["columnMetrics"]["email"] == {"nullCount": 0, "distinctCount": 40}
    assert "@example.com" not in json.dumps(got)

    lineage = facets(got[BEST])["columnLineage"]
    [direct], [indirect] = lineage["fields"]["contact"]["inputFields"], lineage["dataset"]
    assert (direct["name"], direct["field"], indirect["field"]) == (PEOPLE, "email", "score")
    assert direct["transformations"][0]["subtype"] == "TRANSFORMATION"
    assert indirect["transformations"] == [{"type": "INDIRECT", "subtype": "FILTER"}]
    [read] = got[f"job {BEST}"]["inputs"]
    assert (read["namespace"], read["name"]) == (f"duckdb://{shop.path}", PEOPLE)

    for stage in Stage:
        run(stage)
    assert not receiver.take()


@pytest.mark.parametrize("stage", ["lineage", "usage"])
def test_a_task_takes_the_place_of_the_stand_in_job(shop, run, receiver, stage):
    shop.execute("CREATE TABLE totals AS SELECT sum(score) AS total FROM people")
    airflow = Namespaces(tasks="prod")
    run(namespaces=airflow)
    run("lineage", namespaces=airflow)
    assert receiver.take()["job shop.main.totals"]["inputs"]
    shop.execute(BY_A_TASK + "INSERT INTO totals SELECT sum(score) FROM people")
    run(stage, namespaces=airflow)
    got = receiver.take()
    assert got["job shop.main.totals"]["inputs"] == got["job shop.main.totals"]["outputs"] == []
    task = got["job daily.sum"]
    assert task["job"] == {"namespace": "prod", "name": "daily.sum", "facets": {}}
    assert [dataset["name"] for dataset in task["inputs"]] == [PEOPLE]
    [output] = task["outputs"]
    assert list(output["facets"]["columnLineage"]["fields"]) == ["total"]


def test_edits_are_published_and_a_tag_takes_values_back(shop, run, receiver, browsing):
    run()
    run("profiler")
    assert "7039" in json.dumps(facets(receiver.take()[PEOPLE]))
    verdict = Verdict(id_of(shop, columns, "score"), Label.NATIONAL_ID, Decision.CONFIRMED)
    editing.give_verdicts(browsing, ADMINISTRATOR, [verdict])
    editing.describe_table(browsing, ADMINISTRATOR, id_of(shop, entities, "people"), "Customers")
    run()
    people = facets(receiver.take()[PEOPLE])
    assert people["documentation"]["description"] == "Customers"
    assert set(people["dataQualityMetrics"]["columnMetrics"]["score"]) == {
        "nullCount",
        "distinctCount",
    }


def test_a_source_tag_withholds_values_before_any_stage_has_erased_them(shop, browsing):
    shop.run()
    shop.run("profiler")
    with browsing.catalog.write() as connection:
        connection.execute(columns.update().filter_by(name="score").values(tags={"pii": "yes"}))
    people = facets(exported(shop.catalog_url)[PEOPLE])
    assert "max" not in people["dataQualityMetrics"]["columnMetrics"]["score"]
    tag = {"key": "pii", "value": "yes", "source": "DUCKDB", "field": "score"}
    assert tag in people["tags"]["tags"]


def change_everything(shop, run, receiver, browsing):
    """The events after a comment is removed, a view dropped, made again and then renamed."""
    run()
    run("lineage")
    receiver.take()
    shop.execute("COMMENT ON TABLE people IS NULL", "DROP VIEW best")
    run()
    yield receiver.take()
    shop.execute("CREATE VIEW best AS SELECT 1 AS one")
    run()
    yield receiver.take()
    shop.execute("ALTER VIEW best RENAME TO top")
    with browsing.catalog.write() as connection:  # DuckDB does not reveal renames
        connection.execute(entities.update().filter_by(name="best").values(name="top"))
    run()
    yield receiver.take()


def test_what_has_gone_is_taken_back(shop, run, receiver, browsing):
    dropped, revived, renamed = change_everything(shop, run, receiver, browsing)

    def state(event):
        return facets(event)["lifecycleStateChange"]["lifecycleStateChange"]

    assert facets(dropped[PEOPLE])["documentation"]["_deleted"]
    assert (state(dropped[BEST]), dropped[f"job {BEST}"]["inputs"]) == ("DROP", [])
    assert state(revived[BEST]) == "CREATE"
    assert (state(renamed[BEST]), state(renamed["shop.main.top"])) == ("DROP", "RENAME")
    run()
    assert not receiver.take()


def test_a_new_namespace_drops_nothing_in_the_old_one(run, receiver):
    run()
    receiver.take()
    run(namespaces=Namespaces(sources={"shop.duckdb": "shop"}))
    old = [e for e in receiver.events if e["dataset"]["namespace"] != "shop"]
    assert len(old) == len(receiver.events) / 2 == 2
    assert all(facet["_deleted"] for event in old for facet in facets(event).values())


@pytest.mark.parametrize(
    ("account", "authority"),
    [
        ("MyOrg-Sales", "myorg-sales"),
        ("xy12345", "xy12345.us-west-1.aws"),
        ("xy12345.eu-west-1", "xy12345.eu-west-1.aws"),
        ("xy12345.us-central1.gcp", "xy12345.us-central1.gcp"),
        ("xy12345_aws_us_east_2", "xy12345.us-east-2.aws"),
        ("myorg-aws", "myorg-aws"),
    ],
)
def test_snowflake_accounts_are_named_as_by_airflows_provider(account, authority):
    assert snowflake_authority(account) == authority


@pytest.mark.long
@pytest.mark.parametrize("vendor", [snowflake, databricks], ids=["snowflake", "databricks"])
def test_a_warehouse_is_named_by_the_address_that_reached_it(vendor, tmp_path, catalog_url):
    with vendor.running(tmp_path, catalog_url) as system:
        system.create_schema("sales")
        system.create_table("sales", "orders", {"id": "int"})
        system.run()
        endpoint = system.endpoint
    dataset = exported(catalog_url)[f"{system.database}.sales.orders"]["dataset"]
    account = snowflake_authority(endpoint.options.get("account") or endpoint.host)
    address = account if vendor is snowflake else endpoint.host
    assert dataset["namespace"] == f"{endpoint.kind}://{address}"


@pytest.mark.long
def test_events_meet_the_specification(shop, run, receiver, browsing, tmp_path):
    if not (folder := os.environ.get("OPENLINEAGE_SPEC")):
        pytest.skip("set OPENLINEAGE_SPEC to the folder `spec` of OpenLineage's repository")
    paths = [Path(folder, "OpenLineage.json"), *Path(folder).glob("facets/*.json")]
    schemas = [json.loads(path.read_text()) for path in paths]
    registry = Registry().with_resources((s["$id"], Resource.from_contents(s)) for s in schemas)
    formats = Draft202012Validator.FORMAT_CHECKER
    assert {"uri", "date-time"} <= set(formats.checkers)

    def check(value, url):
        Draft202012Validator({"$ref": url}, registry=registry, format_checker=formats).validate(
            value
        )

    shop.execute(BY_A_TASK + "CREATE TABLE totals AS SELECT sum(score) AS total FROM people")
    for stage in Stage:
        run(stage)
    with browsing.catalog.write() as connection:
        connection.execute(entities.update().values(owner="ann", tags={"tier": "gold"}))
    events = [*exported(shop.catalog_url).values(), *receiver.events]
    events += [e for got in change_everything(shop, run, receiver, browsing) for e in got.values()]
    run(namespaces=Namespaces(sources={"shop.duckdb": "shop"}))
    events += receiver.events
    events += exported(f"sqlite:///{catalog_the_demo(tmp_path / 'demo')}").values()
    checked = set()
    for event in events:
        check(event, event["schemaURL"])
        check(event, schemas[0]["$id"])
        for about in event.get("dataset") or event["job"], *event.get("outputs", ()):
            for name, facet in about["facets"].items():
                check(facet, facet["_schemaURL"])
                assert name in registry.contents(facet["_schemaURL"].split("#")[0])["properties"]
                checked.add(name)
    assert len(checked) == 10
