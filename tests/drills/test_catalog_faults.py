"""The catalog's database restarts, its disk fills up, or a writer hangs while it holds the lock."""

import os
import random
import signal
from contextlib import closing
from unittest import mock

import pytest

from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.model.errors import PassingError, SettingsError
from airflow_provider_nilus.model.kinds import Stage
from tests.drills.processes import (
    FORKS,
    PATIENCE_SECONDS,
    Task,
    at_each_statement,
    run_short_of_space,
)
from tests.support.catalogs import new_database
from tests.support.postgres import controlled_postgres

pytestmark = pytest.mark.long


def _statements_of(drill, stage):
    statements = []
    with at_each_statement(statements.append):
        drill.run(stage, drill.twin)
    return len(statements)


def _at_statement(number, act):
    countdown = iter(range(number, -1, -1))
    return at_each_statement(lambda _: next(countdown, None) == 0 and act())


@pytest.mark.parametrize("stays_away", [False, True])
@pytest.mark.parametrize("catalog_url", ["sqlite"], indirect=True)  # it has a server of its own
def test_postgres_restarting_in_mid_stage(drill_on, stays_away):
    drill, chance = drill_on("duckdb"), random.Random(stays_away)
    with controlled_postgres() as server:
        drill.catalog, drill.twin = new_database(server.url), new_database(server.url)

        def restart():
            server.stop(chance.choice(["fast", "immediate"]))
            if not stays_away:
                server.start()

        for stage in drill.stages:
            point = chance.randrange(_statements_of(drill, stage))
            with _at_statement(point, restart), pytest.raises(PassingError, match="the catalog at"):
                drill.run(stage)
            if stays_away:
                server.start()
            assert not drill.run(stage).failures
            assert not drill.differences(), f"{stage}, at statement {point}"


def _hang_in_a_write(catalog_url, holding):
    with (
        mock.patch("airflow_provider_nilus.catalog.database._IDLE_WRITER_SECONDS", 1),
        Catalog.connect(catalog_url).write(),
    ):
        holding.set()
        os.kill(os.getpid(), signal.SIGSTOP)


@pytest.mark.parametrize("catalog_url", ["postgres"], indirect=True)
def test_a_worker_that_vanishes_in_a_write_does_not_block_the_others_for_good(drill_on):
    """When its machine goes, nothing closes its connection."""
    drill, holding = drill_on("duckdb"), FORKS.Event()
    drill.run(Stage.METADATA, drill.twin)
    task = Task(_hang_in_a_write, drill.catalog, holding)
    try:
        assert holding.wait(PATIENCE_SECONDS)
        with mock.patch("airflow_provider_nilus.catalog.database._BUSY_SECONDS", 60):
            drill.run(Stage.METADATA)
    finally:
        task.kill()
    assert not drill.differences()


@pytest.mark.both_catalogs
def test_waiting_for_another_writer_has_a_limit(drill_on):
    drill = drill_on("duckdb")
    drill.run(Stage.METADATA)
    with (
        closing(Catalog.connect(drill.catalog)) as other,
        other.write(),
        mock.patch("airflow_provider_nilus.catalog.database._BUSY_SECONDS", 1),
        pytest.raises(PassingError, match="another writer"),
    ):
        drill.run(Stage.METADATA)


@pytest.mark.parametrize("catalog_url", ["sqlite"], indirect=True)
def test_the_catalogs_disk_filling_up(drill_on):
    """The log of writes gets more and more room, until the stage fits."""
    drill = drill_on("duckdb")
    for stage in drill.stages:
        drill.run(stage, drill.twin)
        refusals = 0
        for kilobytes in 0, 48, 128, 512, 2048, 8192:
            try:
                Task(
                    run_short_of_space, drill.endpoint, drill.catalog, stage, kilobytes << 10
                ).result()
                break
            except PassingError as error:
                assert "free space" in str(error)
                refusals += 1
        assert refusals > 1
        assert not drill.run(stage).failures
        assert not drill.differences(), stage


@pytest.mark.parametrize("kind", ["snowflake", "databricks"])
@pytest.mark.parametrize("catalog_url", ["postgres"], indirect=True)  # which the limit spares
def test_the_temporary_folder_filling_up(kind, drill_on, temp_folder):
    drill = drill_on(kind)
    for stage in Stage.METADATA, Stage.LINEAGE, Stage.USAGE:
        drill.run(stage, drill.twin)
        for most_bytes in () if stage is Stage.METADATA else (0, 100):
            with pytest.raises(PassingError, match="TMPDIR"):
                Task(run_short_of_space, drill.endpoint, drill.catalog, stage, most_bytes).result()
        assert not drill.run(stage).failures
    assert not list(temp_folder.iterdir())
    assert not drill.differences()


@pytest.mark.parametrize("catalog_url", ["sqlite"], indirect=True)
def test_a_damaged_catalog_is_not_retried(drill_on):
    drill = drill_on("duckdb")
    drill.run(Stage.METADATA)
    file = Catalog.connect(drill.catalog).file
    os.truncate(file, file.stat().st_size // 2)
    with pytest.raises(SettingsError, match="backup"):
        drill.run(Stage.METADATA)
