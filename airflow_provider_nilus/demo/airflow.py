"""A private Airflow on loopback, which shares nothing with any other on this machine."""

import fcntl
import json
import os
import secrets
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

from airflow_provider_nilus.demo.processes import Processes
from airflow_provider_nilus.demo.rest import RestClient
from airflow_provider_nilus.model.errors import SettingsError

HOST = "127.0.0.1"
USER = "admin"
_MARKER = "nilus-demo"  # marks a home as ours, is its lock, and holds its database's version
_PASSWORDS = "passwords.json"


class PrivateAirflow(Processes):
    """API server, DAG processor and scheduler, running for the length of a `with` block."""

    api: RestClient

    def __init__(
        self,
        home: Path,
        dags: Path,
        *,
        port: int | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(home)
        self.dags = dags.resolve()
        self.port = _free_port(port)
        self.url = f"http://{HOST}:{self.port}"
        self.catalog_url = f"sqlite:///{self.home / 'nilus.db'}"
        self._signing_key = secrets.token_hex(32)
        self._variables = dict(variables or {})

    def __enter__(self) -> Self:
        self.started_at = datetime.now(UTC)
        with ExitStack() as stack:
            stack.enter_context(claim_home(self.home))
            stack.callback(self.stop)
            self.password = self._password()
            self._migrate()
            self._start("api-server")
            self._start("dag-processor")
            self.api = stack.enter_context(RestClient(self.url))
            # A task that starts before the API server listens fails.
            self.wait_for("the API server to start", self.api.is_up)
            self._start("scheduler", "--skip-serve-logs")  # that server binds every interface
            self.api.log_in(USER, self.password)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _migrate(self) -> None:
        marker, wanted = self.home / _MARKER, version("apache-airflow-core")
        if marker.read_text() == wanted and (self.home / "airflow.db").exists():
            return
        self._start("db", "migrate")
        self.finish("db")
        marker.write_text(wanted)

    def _password(self) -> str:
        path = self.home / _PASSWORDS
        if not path.exists():
            path.touch(mode=0o600)
            path.write_text(json.dumps({USER: secrets.token_hex(8)}))
        return str(json.loads(path.read_text())[USER])

    def _start(self, name: str, *arguments: str) -> None:
        command = [sys.executable, "-P", "-m", "airflow", name, *arguments]
        self.start(name, command, self.environment())

    def environment(self) -> dict[str, str]:
        """The user's environment without their Airflow settings. Their Connections stay."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("AIRFLOW", "_AIRFLOW")) or name.startswith("AIRFLOW_CONN_")
        }
        options = {
            "API__BASE_URL": self.url,
            "API__HOST": HOST,
            "API__PORT": self.port,
            "API__WORKERS": 1,
            "API_AUTH__JWT_SECRET": self._signing_key,
            "CORE__DAGS_FOLDER": self.dags,
            "CORE__HOSTNAME_CALLABLE": f"{__name__}.hostname",
            "CORE__LOAD_EXAMPLES": False,
            "CORE__PARALLELISM": 6,  # each is a process, forked at start
            "CORE__PLUGINS_FOLDER": self.home / "plugins",
            "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": self.home / _PASSWORDS,
            # airflow.cfg holds absolute paths, which are wrong once the home is moved or copied.
            "DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{self.home / 'airflow.db'}",
            "LOGGING__BASE_LOG_FOLDER": self.home / "logs",
            "LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": self.home / "logs/dag_processor",
            # No log server runs here, and the one on the usual port would be another Airflow's.
            "LOGGING__WORKER_LOG_SERVER_PORT": 0,
            "DAG_PROCESSOR__BUNDLE_REFRESH_CHECK_INTERVAL": 2,
            "DAG_PROCESSOR__REFRESH_INTERVAL": 2,
            "NILUS__BUILDER_FOLDER": self.dags,
            "NILUS__CATALOG_URL": self.catalog_url,
            "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": 0.5,
        }
        no_proxy = ",".join(filter(None, [os.getenv("no_proxy") or os.getenv("NO_PROXY"), HOST]))
        return {
            **inherited,
            **{f"AIRFLOW__{name}": str(value) for name, value in options.items()},
            "AIRFLOW_HOME": str(self.home),
            "NO_PROXY": no_proxy,
            "no_proxy": no_proxy,
            **self._variables,
        }


def hostname() -> str:
    return HOST


@contextmanager
def claim_home(home: Path) -> Iterator[None]:
    """Create a home or take one made earlier, and lock it. Refuses any other Airflow's home."""
    marker = home / _MARKER
    if not marker.exists() and any(
        (home / name).exists() for name in ("airflow.cfg", "airflow.db")
    ):
        raise SettingsError(f"{home} is the home of another Airflow; choose another --home")
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.touch()
    except OSError as error:
        raise SettingsError(f"cannot use {home}: {error.strerror}; choose another --home") from None
    with marker.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SettingsError(
                f"Airflow is already running in {home}; stop that `nilus ui` or `nilus demo`, "
                "or choose another --home"
            ) from None
        yield


def _free_port(wanted: int | None) -> int:
    try:
        with socket.create_server((HOST, wanted or 0)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise SettingsError(
            f"cannot listen on port {wanted}: {os.strerror(error.errno or 0)}; "
            "choose another --port"
        ) from None
