"""A newer run stops a stage, and a long stage says how far it is, on every kind of source."""

import logging
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from airflow_provider_nilus.catalog.opening import open_catalog
from airflow_provider_nilus.catalog.runs import start_run
from airflow_provider_nilus.model.errors import ReplacedError
from airflow_provider_nilus.model.job import Job, Turn
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.progress import Progress
from airflow_provider_nilus.services import watching
from tests.support.inventory import live
from tests.support.shop import fill_shop

OLD, NEW = (Turn(*[datetime(2027, 1, 1, hour, tzinfo=UTC)] * 2) for hour in (1, 2))


@pytest.fixture(autouse=True)
def watchful(monkeypatch, caplog):
    monkeypatch.setattr(watching, "PROGRESS_SECONDS", 0.01)
    monkeypatch.setattr(watching, "REPLACEMENT_SECONDS", 0.05)
    caplog.set_level(logging.INFO, "airflow_provider_nilus")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def begin_newer_run(system):
    with open_catalog(system.catalog_url) as catalog:
        start_run(catalog, Job("test", system.endpoint, "new", turn=NEW), Stage.METADATA)


def test_a_stalled_listing_is_logged_then_replaced_and_drops_nothing(remote_system, caplog):
    system = remote_system
    system.create_table("sales", "t", {"id": "int"})
    system.run()
    system.control.delay(r"\btables\b", 90)
    with ThreadPoolExecutor() as pool:
        old = pool.submit(system.run, turn=OLD)
        wait_until(lambda: system.control.waiting)
        caplog.clear()
        wait_until(lambda: caplog.text.count("(database 1 of 1), 0 tables so far") > 1)
        begin_newer_run(system)
        with pytest.raises(ReplacedError, match="newer run new"):
            old.result(60)
    assert live(system) == {"sales.t"}


@pytest.mark.parametrize("sql_system", ["snowflake"], indirect=True)
@pytest.mark.parametrize(
    ("stage", "statement", "line"),
    [
        ("lineage", "query_history", "fetching the history rows of"),
        ("usage", "query_history", "fetching the history rows of"),
        ("profiler", "people", r"reading, \d of 2 tables"),
        ("classification", "people", r"reading, \d of 3 tables"),
    ],
)
def test_each_stage_has_its_statement_cancelled(sql_system, caplog, stage, statement, line):
    fill_shop(sql_system)
    sql_system.run()
    sql_system.control.delay(statement, 90)
    with ThreadPoolExecutor() as pool:
        old = pool.submit(sql_system.run, stage, turn=OLD)
        wait_until(lambda: sql_system.control.waiting)
        wait_until(lambda: re.search(rf"{stage} of test after [\d:]+: {line}", caplog.text))
        begin_newer_run(sql_system)
        with pytest.raises(ReplacedError):
            old.result(60)
    wait_until(lambda: sql_system.control.cancelled)


@pytest.mark.parametrize("sql_system", ["duckdb"], indirect=True)
def test_tracing_counts_its_rows_and_is_stopped_between_them(sql_system, caplog, monkeypatch):
    fill_shop(sql_system)
    sql_system.run()
    advance = Progress.advance

    def replaced_at_the_first_row(progress, count=1):
        advance(progress, count)
        wait_until(lambda: re.search(r"tracing .*, 1 of \d+ history rows \(\d+%\)", caplog.text))
        begin_newer_run(sql_system)
        wait_until(lambda: progress.stopped_by)

    monkeypatch.setattr(Progress, "advance", replaced_at_the_first_row)
    with pytest.raises(ReplacedError):
        sql_system.run("usage", turn=OLD)
    assert not sql_system.export()["sales.totals"]["reads"]
