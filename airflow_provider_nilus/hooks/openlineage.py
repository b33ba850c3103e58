"""The settings for publishing as OpenLineage events."""

import json
import os
from typing import Any

from airflow_provider_nilus.hooks.config import setting
from airflow_provider_nilus.hooks.connections import find_connection
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.publishing import DEFAULT_SECONDS, Namespaces, Publishing
from airflow_provider_nilus.model.wording import shown

_MOST_SECONDS = 86_400
_TRANSPORT = '{"type": "http", "url": "https://marquez.example.com"}'
_NAMESPACES = '{"myorg-myaccount": "snowflake://xy12345.us-east-1.aws"}'


def publishing() -> Publishing | None:
    """None unless a receiver is set."""
    if conn_id := setting("nilus", "openlineage_conn_id"):
        transport = _transport_of(conn_id)
    elif text := setting("nilus", "openlineage_transport"):
        transport = _json_object("openlineage_transport", text, _TRANSPORT)
        if not isinstance(transport.get("type"), str):
            raise SettingsError(f"[nilus] openlineage_transport has no type; write {_TRANSPORT}")
    else:
        return None
    return Publishing(transport, namespaces(), _seconds())


def namespaces() -> Namespaces:
    text = setting("nilus", "openlineage_namespaces") or "{}"
    sources = _json_object("openlineage_namespaces", text, _NAMESPACES)
    for name, namespace in sources.items():
        if not namespace or not isinstance(namespace, str):
            raise SettingsError(
                f"[nilus] openlineage_namespaces gives {shown(name)} no text; write {_NAMESPACES}"
            )
    # The same places, in the same order, as Airflow's own OpenLineage provider.
    tasks = setting("openlineage", "namespace") or os.environ.get("OPENLINEAGE_NAMESPACE")
    return Namespaces(tasks or "default", sources)


def _json_object(option: str, text: str, example: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        # Without the text, which may hold a secret.
        raise SettingsError(f"[nilus] {option} is not a JSON object; write it like {example}")
    return value


def _transport_of(conn_id: str) -> dict[str, Any]:
    place = f"the Connection {shown(conn_id)} of [nilus] openlineage_conn_id"
    connection = find_connection(conn_id)
    if connection is None:
        raise SettingsError(f"{place} does not exist; create it, with the type http")
    if not connection.host:
        if not isinstance(connection.extra.get("type"), str):
            raise SettingsError(f"{place} needs a host, or a transport as its extra: {_TRANSPORT}")
        return dict(connection.extra)
    url = connection.host
    if "://" not in url:
        # From a URI such as `http://host/path`, the scheme arrives as the type.
        schemes = (s for s in (connection.schema, connection.conn_type) if s in ("http", "https"))
        url = f"{next(schemes, 'https')}://{url}"
    scheme, _, rest = url.partition("://")
    host, _, path = rest.partition("/")
    if not path and connection.schema not in (None, "http", "https"):
        path = connection.schema or ""
    port = f":{connection.port}" if connection.port else ""
    # The client replaces the last part of a path that does not end in a slash.
    transport: dict[str, Any] = {
        "type": "http",
        "url": f"{scheme}://{host}{port}/{path}".rstrip("/") + "/",
    }
    if connection.password:
        transport["auth"] = {"type": "api_key", "apiKey": connection.password}
    return transport | dict(connection.extra)


def _seconds() -> int:
    text = setting("nilus", "openlineage_seconds") or str(DEFAULT_SECONDS)
    if not text.strip().isdecimal() or not 1 <= float(text) <= _MOST_SECONDS:
        raise SettingsError(
            f"[nilus] openlineage_seconds cannot be {shown(text)}; "
            f"give a whole number from 1 to {_MOST_SECONDS}"
        )
    return int(text)
