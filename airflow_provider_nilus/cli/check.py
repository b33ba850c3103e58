"""`nilus check`."""

import typer

from airflow_provider_nilus.cli.run import PipelineFile, job_for, pipelines_in, printed_log
from airflow_provider_nilus.cli.validate import Target
from airflow_provider_nilus.model.errors import NilusError


def check(file: PipelineFile, target: Target = None) -> None:
    """Connect, and show the scope, missing grants and size of a run. Exit 1 if it would fail."""
    from airflow_provider_nilus.hooks.catalog import catalog_url
    from airflow_provider_nilus.services.check import check_pipeline
    from airflow_provider_nilus.services.jobs import Overrides

    passed = True
    for loaded in pipelines_in(file, target):
        pipeline = loaded.pipeline
        try:
            with printed_log(pipeline):
                check_pipeline(job_for(loaded, Overrides()), pipeline.stages, catalog_url())
        except NilusError as error:
            typer.echo(str(error), err=True)
            passed = False
    if not passed:
        raise typer.Exit(1)
