"""`python -m airflow_provider_nilus` is the `nilus` command."""

from airflow_provider_nilus.cli import app

app(prog_name="nilus")
