"""Discovery rules: which tables a pipeline may touch, and with which settings."""

from airflow_provider_nilus.model.discovery.resolution import Discovery
from airflow_provider_nilus.model.discovery.rules import Filter, Override, PluginChange, Rule
from airflow_provider_nilus.model.discovery.settings import (
    Exclusion,
    Layer,
    Origin,
    Plugin,
    Sample,
    TableSettings,
)
from airflow_provider_nilus.model.discovery.wording import Setting, explained

__all__ = [
    "Discovery",
    "Exclusion",
    "Filter",
    "Layer",
    "Origin",
    "Override",
    "Plugin",
    "PluginChange",
    "Rule",
    "Sample",
    "Setting",
    "TableSettings",
    "explained",
]
