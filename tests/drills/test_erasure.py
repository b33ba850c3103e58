"""Values that were erased leave SQLite's files too, whatever interrupts that."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from unittest import mock

import pytest

from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.model.errors import PassingError
from airflow_provider_nilus.model.kinds import Stage
from tests.drills.processes import PATIENCE_SECONDS, Task, at_each_statement, run
from tests.drills.workload import PEOPLE
from tests.support.catalogs import stored_bytes

pytestmark = [pytest.mark.long, pytest.mark.parametrize("catalog_url", ["sqlite"], indirect=True)]

HIGHEST_CODE = str(PEOPLE[-1][-1]).encode()
WAIT = "airflow_provider_nilus.catalog.database._BUSY_SECONDS"


@pytest.fixture
def drill(drill_on):
    """A profile holds the highest code, and the source has since tagged its table."""
    drill = drill_on("snowflake")
    drill.run(Stage.METADATA)
    drill.run(Stage.PROFILER)
    drill.system.set_tags("sales", "people", {"PRIVACY_CATEGORY": "IDENTIFIER"})
    drill.run(Stage.METADATA)
    assert HIGHEST_CODE in stored_bytes(drill.catalog)
    return drill


@pytest.fixture
def pages(drill):
    """The API server's connection. While it is open, no other one tidies up on closing."""
    with closing(Catalog.connect(drill.catalog)) as catalog:
        with catalog.read() as connection:
            connection.exec_driver_sql("SELECT * FROM entities").all()
        yield catalog


def _die_before_scrubbing(*arguments):
    with at_each_statement(
        lambda sql: "checkpoint" in sql and os.kill(os.getpid(), signal.SIGKILL)
    ):
        return run(*arguments)


def _stored_bytes(drill):
    # Closing any handle of the file would release this process's locks on it.
    return Task(stored_bytes, drill.catalog).result()


def test_after_a_kill_the_next_run_finishes_the_erasure(drill, pages):
    assert (
        Task(_die_before_scrubbing, drill.endpoint, drill.catalog, Stage.PROFILER).result() is None
    )
    assert HIGHEST_CODE in _stored_bytes(drill)
    drill.run(Stage.PROFILER)
    assert HIGHEST_CODE not in _stored_bytes(drill)


def test_after_a_long_read_the_retry_finishes_the_erasure(drill, pages):
    with pages.read() as connection, mock.patch(WAIT, 1):
        connection.exec_driver_sql("SELECT * FROM entities").all()
        with pytest.raises(PassingError, match="long read"):
            drill.run(Stage.PROFILER)
    drill.run(Stage.PROFILER)
    assert HIGHEST_CODE not in _stored_bytes(drill)


def test_erasures_that_wait_for_a_long_read_stop_neither_writers_nor_each_other(drill, pages):
    waiting = Event()
    with (
        ThreadPoolExecutor() as pool,
        at_each_statement(lambda s: "checkpoint" in s and waiting.set()),
    ):
        with pages.read() as connection:
            connection.exec_driver_sql("SELECT * FROM entities").all()
            tasks = [pool.submit(drill.run, Stage.PROFILER)]
            assert waiting.wait(PATIENCE_SECONDS)
            tasks.append(pool.submit(pages.scrub))
            assert not Task(run, drill.endpoint, drill.catalog, Stage.METADATA).result().failures
        for task in tasks:
            task.result()
    assert HIGHEST_CODE not in _stored_bytes(drill)
