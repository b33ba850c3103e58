"""`kill -9` in each stage, between the catalog's transactions and inside them."""

import os
import random
import time

import psutil
import pytest

from airflow_provider_nilus.model.kinds import Stage
from tests.drills import workload
from tests.drills.processes import (
    PATIENCE_SECONDS,
    Task,
    at_each_statement,
    begins_write,
    run,
    run_until_killed,
)

pytestmark = pytest.mark.long

KILLS = int(os.environ.get("NILUS_DRILL_KILLS", "2"))  # of each stage, in each of the two runs


def _writes_of(drill, stage):
    """Run the stage on the twin, and count the statements of each write."""
    lengths, is_writing = [], False

    def count(sql):
        nonlocal is_writing
        if begins_write(sql):
            lengths.append(0)
        elif is_writing:
            lengths[-1] += 1
        is_writing = begins_write(sql) or (is_writing and sql != "COMMIT")

    with at_each_statement(count):
        assert not drill.run(stage, drill.twin).failures
    return lengths


def _kill_points(lengths, chance):
    """Writes without repeats while they last; every other point lies inside its write."""
    writes = chance.sample(range(len(lengths)), len(lengths))
    for number in range(KILLS):
        write = writes[number % len(writes)]
        yield write, chance.randint(1, lengths[write]) if number % 2 else 0


@pytest.mark.parametrize(
    ("kind", "catalog_url"),
    [("duckdb", "sqlite"), ("duckdb", "postgres"), ("snowflake", "sqlite")],
    indirect=["catalog_url"],
)
def test_a_killed_stage_leaves_no_trace_after_its_retry(kind, drill_on, temp_folder, request):
    drill, chance = drill_on(kind), random.Random(request.node.name)
    catalogs = [drill.new_catalog() for _ in range(KILLS)]
    for is_first in True, False:
        if not is_first:
            workload.change(drill.system)
        for stage in drill.stages:
            points = _kill_points(_writes_of(drill, stage), chance)
            for catalog, point in zip(catalogs, points, strict=True):
                task = Task(run_until_killed, drill.endpoint, catalog, stage, *point)
                assert task.result() is None, f"{stage} never came to {point}"
                _wait_for_no_offspring(task)
                assert not list(temp_folder.iterdir())
                assert not drill.run(stage, catalog).failures
                assert not drill.differences(catalog), f"{stage} was killed at {point}"


def _run_and_never_write_edges(*arguments):
    with at_each_statement(lambda sql: "INTO edge" in sql and time.sleep(PATIENCE_SECONDS)):
        run(*arguments, threads=2)


def test_parsers_end_with_a_task_that_is_killed(drill_on):
    drill = drill_on("duckdb")
    drill.run(Stage.METADATA)
    task = Task(_run_and_never_write_edges, drill.endpoint, drill.catalog, Stage.LINEAGE)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (parsers := task.offspring()) and time.monotonic() < deadline:
        time.sleep(0.05)
    task.kill()
    assert parsers
    _wait_for_no_offspring(task)


def _wait_for_no_offspring(task):
    for _ in range(10 * PATIENCE_SECONDS):
        if not (orphans := task.offspring()):
            return
        psutil.wait_procs(orphans, timeout=0.1)
    pytest.fail(f"still running: {orphans}")
