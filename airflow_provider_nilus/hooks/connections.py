"""Airflow Connections, from a secrets backend, the environment or Airflow's database."""

import re
from typing import Any

from airflow_provider_nilus.hooks.config import inside_airflow
from airflow_provider_nilus.hooks.outside import ask_airflow, connection_fields
from airflow_provider_nilus.model.endpoint import Connection


def find_connection(conn_id: str) -> Connection | None:
    if not inside_airflow():
        fields = ask_airflow("connection", *_spellings(conn_id))
        return Connection(**fields) if fields else None
    found = _look_up(conn_id)
    return Connection(**connection_fields(found)) if found else None


def known_spelling(conn_id: str) -> str:
    """The id under which Airflow's own hooks will find the Connection, if they will."""
    found = _look_up(conn_id)
    return str(found.conn_id) if found else conn_id


def _spellings(conn_id: str) -> list[str]:
    """As written, then as an environment variable can spell it."""
    return list(dict.fromkeys([conn_id, re.sub(r"[^A-Za-z0-9]", "_", conn_id)]))


def _look_up(conn_id: str) -> Any:
    from airflow.providers.common.compat.sdk import AirflowNotFoundException
    from airflow.sdk import BaseHook

    for spelling in _spellings(conn_id):
        try:
            return BaseHook.get_connection(spelling)
        except AirflowNotFoundException:
            continue
    return None
