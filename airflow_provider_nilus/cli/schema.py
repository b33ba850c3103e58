"""`nilus schema`."""

import json
from typing import Annotated

import typer


def schema(
    project: Annotated[
        bool, typer.Option("--project", help="That of nilus-project.yaml instead.")
    ] = False,
) -> None:
    """Print the JSON Schema of a pipeline file, for editors."""
    from airflow_provider_nilus.resource import Pipeline, Project, json_schema

    typer.echo(json.dumps(json_schema(Project if project else Pipeline), indent=2))
