"""Tasks as processes of their own, forked from one that has already imported the product."""

import logging
import multiprocessing
import os
import resource
import signal
import tempfile
from contextlib import contextmanager, suppress
from unittest import mock
from uuid import uuid4

import psutil
import sqlalchemy as sa

from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.services.run import run_stage

PATIENCE_SECONDS = 180
_FEW_ROWS = 6

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        __name__,
        "pytest",
        "alembic.command",
        "sqlalchemy.dialects.postgresql.psycopg",
        "psycopg",
        "airflow_provider_nilus.services.export",
        *(f"airflow_provider_nilus.stages.{stage}" for stage in Stage),
    ]
)


class Task:
    """`work(*arguments)` in a new session, so that all that it starts can be found again."""

    def __init__(self, work, *arguments):
        self._outcome, sender = FORKS.Pipe(duplex=False)
        self._process = FORKS.Process(
            target=_main, args=[sender, dict(os.environ), work, arguments], daemon=True
        )
        self._process.start()
        sender.close()

    def result(self):
        """What it returned, or None if it was killed. Raises what it raised."""
        try:
            assert self._outcome.poll(PATIENCE_SECONDS), "the task hangs"
            outcome = self._outcome.recv()
        except EOFError:
            self._process.join()
            assert self._process.exitcode == -signal.SIGKILL
            return None
        finally:
            self.kill()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def kill(self):
        self._process.kill()
        self._process.join()

    def offspring(self):
        """The live processes that it started."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, ProcessLookupError):
                is_ours = os.getsid(process.pid) == self._process.pid != process.pid
                if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found


def _main(sender, environment, work, arguments):
    os.setsid()
    os.environ.update(environment)
    tempfile.tempdir = None  # chosen anew, from this environment
    logging.disable()
    try:
        outcome = work(*arguments)
    except Exception as error:
        outcome = error
    sender.send(outcome)


@contextmanager
def short_transactions():
    """So that a small source is written in as many steps as a large one."""
    with (
        mock.patch("airflow_provider_nilus.catalog.bulk.BATCH_ROWS", _FEW_ROWS),
        mock.patch("airflow_provider_nilus.catalog.inventory.writer.BATCH_ROWS", _FEW_ROWS),
        mock.patch.object(batches, "__defaults__", (_FEW_ROWS,)),
    ):
        yield


@contextmanager
def at_each_statement(act):
    """Call `act(sql)` before each statement to a catalog, and before each COMMIT."""

    def on_statement(_connection, _cursor, statement, *_):
        act(statement)

    listeners = {"before_cursor_execute": on_statement, "commit": lambda _: act("COMMIT")}
    for name, listener in listeners.items():
        sa.event.listen(sa.Engine, name, listener)
    try:
        yield
    finally:
        for name, listener in listeners.items():
            sa.event.remove(sa.Engine, name, listener)


def begins_write(sql):
    return sql == "BEGIN IMMEDIATE" or "pg_advisory_xact_lock" in sql


def run(endpoint, catalog_url, stage, pipeline="test", **settings):
    with short_transactions():
        return run_stage(Job(pipeline, endpoint, uuid4().hex, **settings), stage, catalog_url)


def run_until_killed(endpoint, catalog_url, stage, write, statement):
    """Die at this statement of this write, or at its COMMIT. At statement 0 it has not begun."""
    writes, statements = -1, 0

    def count(sql):
        nonlocal writes, statements
        writes, statements = (writes + 1, 0) if begins_write(sql) else (writes, statements + 1)
        if writes == write and (statements == statement or sql == "COMMIT"):
            os.kill(os.getpid(), signal.SIGKILL)

    with at_each_statement(count):
        return run(endpoint, catalog_url, stage)


def run_short_of_space(endpoint, catalog_url, stage, most_bytes):
    """The kernel refuses to write any file beyond this size."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    return run(endpoint, catalog_url, stage)
