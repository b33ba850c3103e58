"""From a pipeline's settings to the `Job` of one run. This is where secrets are first read."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from airflow_provider_nilus.model.discovery import Discovery
from airflow_provider_nilus.model.endpoint import Connection, Endpoint
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.model.secrets import secrets_in
from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.resource import MAX_QUERY_LOG_DAYS, SourceSpec, Use, templates
from airflow_provider_nilus.resource.models import SERVICE_TYPES, EnvVar
from airflow_provider_nilus.resource.values import InvalidValueError, check_pattern

FindConnection = Callable[[str], Connection | None]


@dataclass(frozen=True, slots=True)
class Overrides:
    """What one run may ask for, beyond the file."""

    full_refresh: bool = False
    confirm_drops: bool = False
    query_log_duration: int | None = None
    only_tables: str | None = None

    def __post_init__(self) -> None:
        days = self.query_log_duration
        if days is not None and not 1 <= days <= MAX_QUERY_LOG_DAYS:
            raise SettingsError(
                f"query_log_duration must be from 1 to {MAX_QUERY_LOG_DAYS:,}, not {days};"
                " leave it out for the file's"
            )
        try:
            if self.only_tables:
                check_pattern(self.only_tables)
        except InvalidValueError as error:
            raise SettingsError(f"the table pattern {error}") from None


_NO_OVERRIDES = Overrides()
_NO_RULES = Discovery()


def build_job(
    pipeline: str,
    source: SourceSpec,
    use: Use | None,
    *,
    folder: Path,
    run_id: str,
    find_connection: FindConnection,
    dag_id: str | None = None,
    run_as: str | None = None,
    retention_days: int | None = None,
    overrides: Overrides = _NO_OVERRIDES,
    discovery: Discovery = _NO_RULES,
) -> Job:
    """`source` and `use` come from a loaded file or `parse_source`; paths start at `folder`."""
    options = source.options
    if depot := source.parts.depot:
        endpoint = _depot_endpoint(source, _connection(depot, find_connection), folder.absolute())
    else:
        endpoint = _direct_endpoint(source, use or Use(), find_connection, folder.absolute())
    return Job(
        pipeline=pipeline,
        endpoint=endpoint,
        run_id=run_id,
        scope=replace(options.scope, only_tables=overrides.only_tables or None),
        dag_id=dag_id,
        run_as=run_as,
        query_log_duration=overrides.query_log_duration or options.query_log_duration,
        result_limit=options.result_limit,
        threads=options.threads,
        full_refresh=overrides.full_refresh,
        confirm_drops=overrides.confirm_drops,
        retention_days=retention_days,
        discovery=discovery,
    )


def _connection(name: str, find_connection: FindConnection) -> Connection:
    if connection := find_connection(name):
        return connection
    plain_name = re.sub(r"[^A-Za-z0-9]", "_", name)
    raise SettingsError(
        f'there is no Airflow Connection "{name}"; add it under Admin > Connections,'
        f" or set AIRFLOW_CONN_{plain_name.upper()}"
    )


def _secrets_of(connection: Connection) -> frozenset[str]:
    return frozenset(
        secrets_in({"password": connection.password, "at": [connection.host, connection.extra]})
    )


def _depot_endpoint(source: SourceSpec, connection: Connection, folder: Path) -> Endpoint:
    kind = source.options.service_type
    own_kind = SERVICE_TYPES.get((connection.conn_type or "").removeprefix("nilus_"))
    if own_kind not in (None, kind):
        raise SettingsError(
            f'the Connection "{connection.id}" is for {own_kind}, but service_type is {kind};'
            " name another Connection, or correct service_type"
        )
    return Endpoint(
        kind,
        folder,
        depot=connection.id,
        host=connection.host or None,
        port=connection.port,
        user=connection.login or None,
        password=connection.password or None,
        path=connection.schema or None,
        options=connection.extra,
        secrets=_secrets_of(connection),
    )


def _direct_endpoint(
    source: SourceSpec, use: Use, find_connection: FindConnection, folder: Path
) -> Endpoint:
    address, projection = source.parts, use.projection
    connections = {s.context_alias: _connection(s.id, find_connection) for s in projection.secrets}
    values = {
        variable.key: _render(variable, connections)
        for variable in projection.projections.env_vars
        if variable.key in address.variables
    }
    endpoint = address.endpoint(source.options.service_type, values, folder)
    return replace(
        endpoint, secrets=endpoint.secrets.union(*map(_secrets_of, connections.values()))
    )


def _encoded_fields(connection: Connection) -> dict[str, str]:
    """What `secrets[alias]` holds. A field that is set wins over an extra of the same name."""
    own = {
        "user": connection.login,
        "login": connection.login,
        "password": connection.password,
        "host": connection.host,
        "port": connection.port,
        "schema": connection.schema,
    }
    return {
        name: templates.encode(value if isinstance(value, str) else json.dumps(value, default=str))
        for name, value in (*connection.extra.items(), *own.items())
        if value not in (None, "")
    }


def _render(variable: EnvVar, connections: Mapping[str, Connection]) -> str:
    secrets = {alias: _encoded_fields(connection) for alias, connection in connections.items()}
    try:
        return templates.render(variable.template, secrets)
    except Exception as error:  # a template can raise anything, and its message can hold a secret
        failure = type(error).__name__
    for alias, field in templates.examine(variable.template).reads:
        if field is not None and alias in secrets and field not in secrets[alias]:
            raise SettingsError(
                f"the template of {variable.key} reads {shown(field)}, which the Connection"
                f' "{connections[alias].id}" does not have; set it there, or read one of its'
                f" fields: {', '.join(sorted(secrets[alias])) or 'it has none'}"
            )
    raise SettingsError(
        f"the template of {variable.key} failed ({failure}); write it as {templates.EXAMPLE}"
    )
