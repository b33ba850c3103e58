"""How fresh the catalog is, for monitoring."""

from datetime import UTC, datetime

from airflow_provider_nilus.catalog.ages import Ages, read_ages
from airflow_provider_nilus.catalog.opening import open_catalog


def current_ages(catalog_url: str) -> Ages:
    with open_catalog(catalog_url, create=False) as catalog, catalog.read() as connection:
        return read_ages(connection, datetime.now(UTC))
