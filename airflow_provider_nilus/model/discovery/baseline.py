"""The settings and plugins that the product ships, read from their data files on first use."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import yaml

from airflow_provider_nilus.model.discovery.settings import Plugin, Sample, TableSettings


class Baseline(NamedTuple):
    settings: TableSettings
    exclude_schemas: tuple[str, ...]


@cache
def shipped() -> Baseline:
    from airflow_provider_nilus.model.plugin_kinds import baseline_kinds  # most parses never ask

    data = yaml.load((files(__package__) / "baseline.yaml").read_bytes(), yaml.CSafeLoader)
    plugins = (Plugin(k.name, k.name, k.active, k.defaults) for k in baseline_kinds())
    settings = TableSettings(
        Sample(**data["sample"]), data["budget_minutes"], data["read_views"], tuple(plugins)
    )
    return Baseline(settings, tuple(data["exclude_schemas"]))
