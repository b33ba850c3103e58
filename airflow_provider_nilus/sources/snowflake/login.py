"""The arguments with which the driver connects."""

import json
from collections.abc import Iterator
from typing import Any

import snowflake.connector
from snowflake.connector import errors

from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.sources.session import DEFAULT_TIMEOUT_SECONDS
from airflow_provider_nilus.sources.snowflake.credentials import credentials
from airflow_provider_nilus.sources.snowflake.settings import Settings

TAG_START = '{"app": "nilus"'
# A tag holds 2,000 characters, and JSON spells one character in up to 12.
_LONGEST_TAG_VALUE = 600
_LOGIN_SECONDS = 30
_ATTEMPTS = 4
_FIRST_PAUSE_SECONDS = 0.25

_TIMESTAMP = "YYYY-MM-DD HH24:MI:SS.FF9"
# Each could be inherited from the account or user, and would change what we read.
_SESSION_PARAMETERS = {
    "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
    "ROWS_PER_RESULTSET": 0,
    "STRICT_JSON_OUTPUT": True,
    "TIMEZONE": "UTC",
    "DATE_OUTPUT_FORMAT": "YYYY-MM-DD",
    "TIME_OUTPUT_FORMAT": "HH24:MI:SS.FF9",
    "TIMESTAMP_NTZ_OUTPUT_FORMAT": _TIMESTAMP,
    "TIMESTAMP_LTZ_OUTPUT_FORMAT": f"{_TIMESTAMP}TZH:TZM",
    "TIMESTAMP_TZ_OUTPUT_FORMAT": f"{_TIMESTAMP}TZH:TZM",
    "ABORT_DETACHED_QUERY": True,  # for a task that is killed without warning
    "CLIENT_TELEMETRY_ENABLED": False,
    "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False,
}
# A Connection may change these. The sizes, in megabytes, keep a large result within a small task.
_DEFAULT_PARAMETERS = {
    "STATEMENT_TIMEOUT_IN_SECONDS": int(DEFAULT_TIMEOUT_SECONDS),
    "CLIENT_RESULT_CHUNK_SIZE": 48,
    "CLIENT_MEMORY_LIMIT": 100,
}
_PASSED_ON = ("warehouse", "role", "host", "proxy_host", "proxy_user", "proxy_password")


def driver_arguments(settings: Settings, job: Job) -> dict[str, Any]:
    """No database is set, as every statement names its own."""
    protocol = (settings.text("protocol") or "https").lower()
    if protocol not in ("https", "http"):
        raise settings.error("has an unknown protocol; leave it out for https")
    endpoint = settings.endpoint
    arguments = {
        **{name: settings.text(name) for name in _PASSED_ON},
        "account": settings.account,
        "protocol": protocol,
        "port": settings.port("port") or (None if endpoint.depot else endpoint.port),
        "proxy_port": settings.port("proxy_port"),
        "application": "Nilus",
        "session_parameters": {
            **_DEFAULT_PARAMETERS,
            **settings.session_parameters,
            **_SESSION_PARAMETERS,
            "QUERY_TAG": _query_tag(job),
        },
        "login_timeout": _LOGIN_SECONDS,
        "client_prefetch_threads": 1,
        "client_session_keep_alive": True,  # parsing can outlast an idle session
        "client_store_temporary_credential": False,
        **_of_driver_version(),
        **credentials(settings),
    }
    return {name: value for name, value in arguments.items() if value is not None}


def _of_driver_version() -> dict[str, object]:
    if not snowflake.connector.__version__.startswith("4."):
        return {
            "retry_max_attempts": _ATTEMPTS,
            "retry_backoff_base_ms": int(1000 * _FIRST_PAUSE_SECONDS),
            "enable_server_session_keep_alive_auto_detection": False,
        }
    return {
        "backoff_policy": _pauses,
        "network_timeout": int(DEFAULT_TIMEOUT_SECONDS),
        "log_imported_packages_in_telemetry": False,
        "json_result_force_utf8_decoding": True,
    }


def _pauses() -> Iterator[float]:
    """Version 4 has no limit on attempts, but asks for the next pause before each one."""
    yield from (_FIRST_PAUSE_SECONDS * 2**attempt for attempt in range(_ATTEMPTS))
    raise errors.OperationalError("no attempt is left")


def _query_tag(job: Job) -> str:
    def fitted(text: str) -> str:
        return (
            text if len(json.dumps(text)) <= _LONGEST_TAG_VALUE else fitted(text[: len(text) // 2])
        )

    values = {"pipeline": job.pipeline, "run": job.run_id, "identity": job.run_as}
    return json.dumps(
        {"app": "nilus"} | {key: fitted(text) for key, text in values.items() if text}
    )
