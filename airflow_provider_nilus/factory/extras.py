"""Providers that only some pipeline files need."""

from importlib.util import find_spec

from airflow_provider_nilus.resource.values import InvalidValueError


def require_provider(provider: str, user: str, extra: str) -> None:
    if not find_spec(f"airflow.providers.{provider}"):
        raise InvalidValueError(
            f"{user} needs apache-airflow-providers-{provider}, which is not installed",
            f'run pip install "airflow-provider-nilus[{extra}]" wherever Airflow runs',
        )
