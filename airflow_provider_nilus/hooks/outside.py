"""Ask Airflow a question from a process that is not Airflow's.

Importing Airflow takes over logging and prints warnings, so a child process does it and answers
in JSON. The child only reads: it creates no home, configuration file or database.
"""

import json
import os
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import IO, Any, Literal, cast

from airflow_provider_nilus.model.errors import PassingError, SettingsError

_TIMEOUT_SECONDS = 120


class _Child:
    """Started by the first question that it has not answered before."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._stack = ExitStack()
        self._replies: dict[tuple[str, ...], dict[str, Any]] = {}

    def reply(self, *question: str) -> dict[str, Any]:
        if question not in self._replies:
            self._replies[question] = self._ask(question)
        return self._replies[question]

    def close(self) -> None:
        self._stack.close()
        self._process = None

    def _ask(self, question: tuple[str, ...]) -> dict[str, Any]:
        process = self._process = self._process or self._start()
        questions, replies = cast("IO[bytes]", process.stdin), cast("IO[bytes]", process.stdout)
        questions.write(f"{json.dumps(question)}\n".encode())
        if not select.select([replies], [], [], _TIMEOUT_SECONDS)[0]:
            self.close()
            raise PassingError(
                f"Airflow's database or secrets backend did not answer in {_TIMEOUT_SECONDS} "
                "seconds"
            )
        reply: dict[str, Any] = json.loads(replies.readline() or '{"error": "no answer"}')
        if "error" in reply:
            self.close()  # it may have died, or be left with half of Airflow imported
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"_AIRFLOW__AS_LIBRARY": "1"},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


_shared: ContextVar[_Child | None] = ContextVar("child", default=None)


@contextmanager
def one_airflow() -> Iterator[None]:
    """Within it, questions share a child and each is asked once. Starting one takes seconds."""
    with closing(_Child()) as child:
        token = _shared.set(child)
        try:
            yield
        finally:
            _shared.reset(token)


def dismiss_airflow() -> None:
    """Free the shared child's memory before long work. Its answers are kept."""
    if child := _shared.get():
        child.close()


def ask_airflow(question: Literal["setting", "connection"], *arguments: str) -> Any:
    with closing(_Child()) as own:
        reply = (_shared.get() or own).reply(question, *arguments)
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


@cache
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


def _answer(question: str, *arguments: str) -> dict[str, Any]:
    try:
        return {"answer": (_setting if question == "setting" else _connection)(*arguments)}
    except Exception as error:
        return {"error": type(error).__name__}  # its text may quote a secret


def _serve() -> None:
    with os.fdopen(os.dup(0)) as questions, os.fdopen(os.dup(1), "w") as replies:
        # Airflow, and the commands that it runs, can neither take a question nor spoil an answer.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for line in questions:
            print(json.dumps(_answer(*json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    _serve()
