"""Which run gives way to which, and the ages that runs leave behind."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from airflow_provider_nilus.model.errors import NothingDoneError, ReplacedError
from airflow_provider_nilus.model.job import Job, Turn
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.scope import Scope
from airflow_provider_nilus.services.ages import current_ages
from airflow_provider_nilus.services.run import run_stage

pytestmark = pytest.mark.both_catalogs


def at(hour):
    return datetime(2027, 1, 1, hour, tzinfo=UTC)


@pytest.fixture
def run(warehouse):
    warehouse.execute("CREATE TABLE orders (id INT)")

    def run(run_id, due=None, began=None, pipeline="shop", **flags):
        turn = due and Turn(at(due), at(began or due), **flags)
        job = Job(pipeline, warehouse.endpoint, run_id, turn=turn)
        return run_stage(job, Stage.METADATA, warehouse.catalog_url).read["tables"]

    return run


def test_the_run_that_was_due_later_wins_whichever_starts_first(run):
    assert run("new", due=2)
    with pytest.raises(ReplacedError, match="newer run new"):
        run("old", due=1, began=3)
    assert run("new", due=2)


def test_of_two_runs_due_at_once_exactly_one_goes_on(run):
    assert run("a", due=1)
    assert run("b", due=1)
    with pytest.raises(ReplacedError):
        run("a", due=1)


def test_a_command_a_partial_run_and_another_pipeline_replace_nothing(run):
    assert run("real", due=1)
    assert run("cli")
    assert run("partial", due=2, replaces=False)
    assert run("other", due=3, pipeline="other")
    assert run("real", due=1)


def test_a_cleared_run_works_until_a_run_begins_after_the_clearing(run):
    assert run("new", due=2)
    assert run("old", due=1, began=3, cleared=True)
    assert run("new", due=2)
    assert run("newest", due=4)
    with pytest.raises(ReplacedError, match="newest"):
        run("old", due=1, began=3, cleared=True)


def test_only_a_success_makes_an_age_young_again(warehouse):
    warehouse.execute("CREATE TABLE orders (id INT)")
    for hour, pipeline in (1, "failing"), (2, "stopped"):
        with time_machine.travel(at(hour), tick=False):
            warehouse.run(pipeline=pipeline)
    for hour, pipeline in (3, "never"), (4, "never"), (4, "failing"):
        with time_machine.travel(at(hour), tick=False), pytest.raises(NothingDoneError):
            warehouse.run(pipeline=pipeline, scope=Scope(only_tables="nothing"))
    with time_machine.travel(at(10), tick=False):
        ages = current_ages(warehouse.catalog_url)
    hours = {name: age / timedelta(hours=1) for name, age in ages.pipelines.items()}
    assert hours == {"failing": 9, "stopped": 8, "never": 7}
    assert list(ages.sources.values()) == [timedelta(hours=8)]
