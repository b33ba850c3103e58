"""Datasets' names. A receiver joins our events to others' only if these are the same."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from airflow_provider_nilus.catalog.bulk import Record
from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.model.kinds import SourceKind
from airflow_provider_nilus.model.publishing import Namespaces
from airflow_provider_nilus.model.secrets import mask, secrets_in_url
from airflow_provider_nilus.model.workspaces import as_written, workspace_of

_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+]*):(//(?P<bucket>[^/?]*))?(?P<path>[^?]*)", re.I)
_SCHEMES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}


class Name(NamedTuple):
    namespace: str
    name: str


class Names:
    """For rows of the catalog's entities."""

    def __init__(self, services: Mapping[int, Record], namespaces: Namespaces) -> None:
        self._services = services
        given = namespaces.sources
        self._given = {
            key: given.get(f"#{key}") or given.get(service.name)
            for key, service in services.items()
        }

    def vendor(self, table: Record) -> str:
        return str(self._services[table.service_id].kind).upper()

    def of(self, table: Record) -> Name:
        """An Iceberg table goes by its location, as Spark has it, unless a namespace is given."""
        is_iceberg = self._services[table.service_id].kind == SourceKind.LAKEHOUSE
        location = is_iceberg and (table.properties or {}).get("location")
        if location and not self._given[table.service_id]:
            return _of_location(location)
        return self.in_catalog(table)

    def in_catalog(self, table: Record) -> Name:
        if not table.database and not table.name.startswith("@"):
            return _of_location(table.name)
        service = self._services[table.service_id]
        full = str(TableName(as_written(table.database), table.schema, table.name))
        if given := self._given[service.id]:
            return Name(given, full)
        addresses = service.addresses or {}
        address = addresses.get(workspace_of(table.database)) or addresses.get("", service.name)
        match service.kind, service.key.split(" "):
            case SourceKind.SNOWFLAKE, _:
                return Name(f"snowflake://{snowflake_authority(address)}", full)
            case SourceKind.DATABRICKS, _:
                return Name(f"databricks://{address}", full)
            case SourceKind.DUCKDB, _:
                return Name(f"duckdb://{service.key}", full)
            case _, ["glue", account, region]:
                return Name(
                    f"arn:aws:glue:{region}:{account}", f"table/{table.schema}/{table.name}"
                )
            case _, ["hive", _]:
                return Name(f"hive://{service.name}", f"{table.schema}.{table.name}")
        return Name(f"iceberg://{service.name}", full)


def snowflake_authority(account: str) -> str:
    """What Airflow's Snowflake provider makes of an account, even where it guesses wrong."""
    account = account.lower()
    if not re.search("[-_]", account):
        return f"{account}.us-west-1.aws"
    if "." in account:
        return ".".join([*account.split("."), "aws"][:3])
    for cloud in "aws", "gcp", "azure":
        if cloud in account:
            locator, region = (part.strip("-_") for part in account.split(cloud)[:2])
            return f"{locator}.{region.replace('_', '-')}.{cloud}" if region else account
    return account


def _of_location(location: str) -> Name:
    url = _URL.match(mask(location, secrets_in_url(location)))
    if url is None:
        return Name("file", location)
    scheme = _SCHEMES.get(url["scheme"].lower(), url["scheme"].lower())
    if not url["bucket"]:
        return Name(scheme, url["path"].rstrip("/") or "/")
    return Name(f"{scheme}://{url['bucket']}", url["path"].strip("/") or "/")
