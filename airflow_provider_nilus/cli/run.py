"""`nilus run`."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airflow_provider_nilus.cli.validate import Target, load_and_report
from airflow_provider_nilus.model.errors import NilusError, SettingsError
from airflow_provider_nilus.model.kinds import Stage

if TYPE_CHECKING:
    from airflow_provider_nilus.model.job import Job
    from airflow_provider_nilus.resource import LoadedPipeline, Pipeline
    from airflow_provider_nilus.services.jobs import Overrides

PipelineFile = Annotated[Path, typer.Argument(metavar="FILE", help="A pipeline file.")]


def run(
    file: PipelineFile,
    target: Target = None,
    stage: Annotated[
        list[Stage] | None,
        typer.Option(case_sensitive=False, help="Run only this stage. Can be repeated."),
    ] = None,
    full_refresh: Annotated[
        bool, typer.Option("--full-refresh", help="Read again what earlier runs covered.")
    ] = False,
    confirm_drops: Annotated[
        bool, typer.Option("--confirm-drops", help="Mark vanished tables as dropped at once.")
    ] = False,
    query_log_duration: Annotated[
        int | None, typer.Option(metavar="DAYS", help="Days of history, instead of the file's.")
    ] = None,
    table_pattern: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Only the tables in scope that match.")
    ] = None,
) -> None:
    """Run a pipeline's stages here, without a scheduler. Exit 1 if one fails."""
    from airflow_provider_nilus.hooks.catalog import catalog_url
    from airflow_provider_nilus.hooks.openlineage import publishing
    from airflow_provider_nilus.services.jobs import Overrides

    overrides = Overrides(full_refresh, confirm_drops, query_log_duration, table_pattern)
    pipelines = pipelines_in(file, target)
    for asked in stage or ():
        if not any(asked in loaded.pipeline.stages for loaded in pipelines):
            raise SettingsError(
                f"{file} has no {asked} stage; that needs mode: deep, and no lakehouse has it"
            )
    url, receiver = catalog_url(), publishing()
    succeeded = True
    for loaded in pipelines:
        pipeline = loaded.pipeline
        stages = [each for each in pipeline.stages if not stage or each in stage]
        if pipeline.spec.tasks:
            typer.echo(
                f"{pipeline.name}: only Airflow runs spec.tasks; these are its stages", err=True
            )
        with printed_log(pipeline):
            job = replace(job_for(loaded, overrides), publishing=receiver)
            succeeded &= _run_stages(job, stages, url)
    if not succeeded:
        raise typer.Exit(1)


def pipelines_in(file: Path, target: str | None) -> "list[LoadedPipeline]":
    """Exits unless the file has a pipeline and no problem."""
    if file.is_dir():
        raise SettingsError(f"{file} is a folder; name one pipeline file")
    files = load_and_report([file], target, err=True, strict=False)
    pipelines = [loaded for each in files for loaded in each.pipelines]
    if not pipelines or any(each.problems for each in files):
        raise typer.Exit(1)
    return pipelines


def job_for(loaded: "LoadedPipeline", overrides: "Overrides") -> "Job":
    from airflow_provider_nilus.hooks.catalog import retention_days
    from airflow_provider_nilus.hooks.connections import find_connection
    from airflow_provider_nilus.services.jobs import build_job

    pipeline = loaded.pipeline
    return build_job(
        pipeline.name,
        pipeline.spec.source,
        pipeline.spec.use,
        folder=loaded.folder,
        run_id=f"cli__{datetime.now(UTC).isoformat()}",
        find_connection=find_connection,
        run_as=pipeline.spec.run_as_user,
        retention_days=retention_days(),
        overrides=overrides,
        discovery=loaded.discovery,
    )


class _Echo(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because the spinner swaps the stream.
        print(record.getMessage(), flush=True)


@contextmanager
def printed_log(pipeline: "Pipeline") -> Iterator[None]:
    """Show our log, and make `kill` unwind as Ctrl-C does, so that statements are cancelled."""
    log, handler = logging.getLogger("airflow_provider_nilus"), _Echo()
    log.setLevel(pipeline.spec.log_level or logging.INFO)
    log.addHandler(handler)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
        log.removeHandler(handler)


def _run_stages(job: "Job", stages: list[Stage], catalog_url: str) -> bool:
    from rich.console import Console

    from airflow_provider_nilus.hooks.outside import dismiss_airflow
    from airflow_provider_nilus.services.run import run_stage

    dismiss_airflow()
    succeeded = True
    for number, stage in enumerate(stages, 1):
        try:
            with Console().status(f"{job.pipeline}: {stage}, stage {number} of {len(stages)}"):
                run_stage(job, stage, catalog_url)
        except NilusError as error:
            typer.echo(f"{stage} of {job.pipeline} failed: {error}", err=True)
            succeeded = False
            if stage is Stage.METADATA:
                break
    return succeeded
