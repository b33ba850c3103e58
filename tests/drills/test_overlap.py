"""A shallow pipeline, a deep one and a reader, all at once on one source, each a process."""

from contextlib import closing, suppress
from unittest import mock

import pytest

from airflow_provider_nilus.catalog.browse.overview import most_used
from airflow_provider_nilus.model.errors import NoCatalogError
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.paging import Paging
from airflow_provider_nilus.model.viewer import Viewer
from airflow_provider_nilus.services.browsing import Browsing
from airflow_provider_nilus.services.export import export_tables
from airflow_provider_nilus.stages import metadata
from tests.drills import workload
from tests.drills.processes import FORKS, PATIENCE_SECONDS, Task, run

FAN_OUT = {
    "shallow": [Stage.LINEAGE],
    "deep": [Stage.LINEAGE, Stage.PROFILER, Stage.CLASSIFICATION, Stage.USAGE],
}


def _run_with_others(start, *arguments):
    start.wait(PATIENCE_SECONDS)
    return run(*arguments, threads=2)


def _together(drill, work):
    start = FORKS.Barrier(len(work))
    tasks = [Task(_run_with_others, start, drill.endpoint, drill.catalog, *each) for each in work]
    assert not any(report.failures for report in [task.result() for task in tasks])


def _read_until(done, catalog_url):
    reads = 0
    with closing(Browsing(catalog_url)) as browsing:
        while not done.wait(0.02) or not reads:
            with suppress(NoCatalogError), browsing.view(Viewer("reader")) as view:
                most_used(view, Paging())
                assert all(table["columns"] for table in export_tables(catalog_url))
                reads += 1
    return reads


@pytest.mark.long
@pytest.mark.parametrize(
    ("kind", "catalog_url"),
    [("snowflake", "sqlite"), ("duckdb", "postgres")],
    indirect=["catalog_url"],
)
def test_overlapping_pipelines_end_as_if_they_had_taken_turns(kind, drill_on):
    drill, done = drill_on(kind), FORKS.Event()
    reader = Task(_read_until, done, drill.catalog)
    roots = [(Stage.METADATA, pipeline) for pipeline in FAN_OUT]
    others = [(stage, pipeline) for pipeline, stages in FAN_OUT.items() for stage in stages]
    try:
        for is_first in True, False:
            if not is_first:
                workload.change(drill.system)
            for stage, pipeline in roots + others:
                drill.run(stage, drill.twin, pipeline=pipeline)
            _together(drill, roots)
            _together(drill, [*others, roots[0]])  # the frequent one has come round again
            # The reason why values are withheld names whichever stage came to them first.
            assert not drill.differences(without=["withheld"])
    finally:
        done.set()
    assert reader.result()


def test_a_run_that_another_pipeline_overtakes_still_sees_its_tables(drill_on):
    drill, list_source = drill_on("duckdb"), metadata.run
    for pipeline in FAN_OUT:
        drill.run(Stage.METADATA, drill.twin, pipeline=pipeline)

    def overtaken(context):
        if context.job.pipeline == "deep":
            drill.run(Stage.METADATA, pipeline="shallow")
        list_source(context)

    with mock.patch.object(metadata, "run", overtaken):
        drill.run(Stage.METADATA, pipeline="deep")
    assert not drill.differences()


def test_it_makes_no_difference_which_pipeline_notices_a_drop_first(drill_on):
    drill = drill_on("duckdb")
    orders = {drill.twin: ["shallow", "deep"], drill.catalog: ["deep", "shallow"]}
    for is_first in True, False:
        if not is_first:
            drill.system.drop_table("sales", "drafts")
        for catalog, pipelines in orders.items():
            for pipeline in pipelines:
                drill.run(Stage.METADATA, catalog, pipeline=pipeline)
    assert not drill.differences()
