"""Enumerations, by each table's newest profile."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from airflow_provider_nilus.catalog.inference.plans import plans_of
from airflow_provider_nilus.catalog.lookup import columns_of
from airflow_provider_nilus.catalog.profiles import latest_table_profiles
from airflow_provider_nilus.model.enumerations import FewValues, few_values
from airflow_provider_nilus.model.inference import Enumerations


@dataclass(frozen=True)
class Enumeration(FewValues):
    column: str
    plugin: str  # the first that takes it for one


def enumerations_of(
    connection: sa.Connection, table_ids: Iterable[int]
) -> dict[int, list[Enumeration]]:
    plugins: dict[int, list[Enumerations]] = defaultdict(list)
    for table_id, _, plan in plans_of(connection, table_ids):
        plugins[table_id] += plan.enumerations
    profiles = latest_table_profiles(connection, [key for key in plugins if plugins[key]])
    found: dict[int, list[Enumeration]] = defaultdict(list)
    for table_id, columns in columns_of(connection, profiles).items():
        for key, column in columns:
            for plugin in plugins[table_id]:
                if few := few_values(profiles[table_id], key, column.family, plugin):
                    found[table_id].append(
                        Enumeration(**vars(few), column=column.name, plugin=plugin.name)
                    )
                    break
    return found
