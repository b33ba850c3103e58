"""Ask Airflow a question from a process that is not Airflow's.

Importing Airflow takes over logging and prints warnings, so a child process does it and answers
in JSON. The child only reads: it creates no home, configuration file or database.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal

from airflow_provider_nilus.model.errors import PassingError, SettingsError

_TIMEOUT_SECONDS = 120


def ask_airflow(question: Literal["setting", "connection"], *arguments: str) -> Any:
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, question, *arguments],
            env=os.environ | {"_AIRFLOW__AS_LIBRARY": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise PassingError(
            f"Airflow's database or secrets backend did not answer in {_TIMEOUT_SECONDS} seconds"
        ) from None
    reply = json.loads(child.stdout or '{"error": "no answer"}')
    if "error" in reply:
        command = "config get-value" if question == "setting" else "connections get"
        shown = " ".join(arguments if question == "setting" else arguments[:1])
        raise SettingsError(
            f"Airflow could not read the {question} {shown} ({reply['error']}); "
            f"`airflow {command} {shown}` shows why"
        )
    return reply["answer"]


def connection_fields(connection: Any) -> dict[str, Any]:
    """Airflow's Connection, the Task SDK's or the database's, as the fields of ours."""
    return {
        "id": connection.conn_id,
        "conn_type": connection.conn_type or None,
        "host": connection.host or None,
        "port": connection.port,
        "login": connection.login or None,
        "password": connection.password or None,
        "schema": connection.schema or None,
        # A form stores the fields that were left empty too.
        "extra": {k: v for k, v in connection.extra_dejson.items() if v not in (None, "")},
    }


def _setting(section: str, key: str) -> str | None:
    from airflow.configuration import conf
    from airflow.providers_manager import ProvidersManager

    # Only declared secrets may come from `_cmd` or `_secret`.
    ProvidersManager().initialize_providers_configuration()  # type: ignore[no-untyped-call]
    return conf.get(section, key, fallback=None)


def _connection(*spellings: str) -> dict[str, Any] | None:
    from airflow.configuration import ensure_secrets_loaded
    from airflow.models import import_all_models
    from airflow.secrets.metastore import MetastoreBackend

    # Airflow 3.1 cannot make a Connection until its relations are known.
    import_all_models()  # type: ignore[no-untyped-call]
    for conn_id in spellings:
        for backend in ensure_secrets_loaded():
            if isinstance(backend, MetastoreBackend) and not _open_database():
                continue
            if found := backend.get_connection(conn_id=conn_id):
                return connection_fields(found)
    return None


def _open_database() -> bool:
    """Connect to Airflow's database, if it has one that is initialised."""
    import sqlalchemy
    from airflow import settings
    from airflow.configuration import conf

    url = sqlalchemy.make_url(conf.get_mandatory_value("database", "sql_alchemy_conn"))
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        return False
    settings.configure_vars()  # type: ignore[no-untyped-call]
    settings.configure_orm()  # type: ignore[no-untyped-call]
    return settings.engine is not None and sqlalchemy.inspect(settings.engine).has_table(
        "connection"
    )


def _answer(question: str, *arguments: str) -> None:
    with os.fdopen(os.dup(1), "w") as pipe:
        os.dup2(2, 1)  # whatever Airflow prints stays out of the answer
        try:
            reply = {"answer": (_setting if question == "setting" else _connection)(*arguments)}
        except Exception as error:
            reply = {"error": type(error).__name__}  # its text may quote a secret
        json.dump(reply, pipe)


if __name__ == "__main__":
    _answer(*sys.argv[1:])
