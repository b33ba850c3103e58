"""The settings and plugins that the product ships, read from `baseline.yaml` on first use."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from airflow_provider_nilus.model.discovery.settings import Plugin, Sample, TableSettings


@dataclass(frozen=True, slots=True)
class Parameter:
    type: str  # text, pattern, number, integer, flag, texts or patterns
    default: Any = None
    required: bool = False
    min: float | None = None
    max: float | None = None
    choices: tuple[str, ...] = ()
    about: str = ""


Parameters = Mapping[str, Parameter]


@dataclass(frozen=True, slots=True)
class Baseline:
    settings: TableSettings
    exclude_schemas: tuple[str, ...]
    parameters: Mapping[str, Parameters]  # by what `uses` may name


def parameters_from(data: Mapping[str, Mapping[str, Any]]) -> Parameters:
    return {name: Parameter(**_frozen(spec)) for name, spec in data.items()}


def defaults_of(parameters: Parameters) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in parameters.items()}


@cache
def shipped() -> Baseline:
    data = yaml.load((files(__package__) / "baseline.yaml").read_bytes(), yaml.CSafeLoader)
    parameters = {name: parameters_from(each or {}) for name, each in data["parameters"].items()}
    plugins = []
    for entry in data["plugins"]:
        uses = entry.get("uses", entry["name"])
        params = defaults_of(parameters.setdefault(uses, {})) | _frozen(entry.get("params", {}))
        plugins.append(Plugin(entry["name"], uses, entry.get("active", True), params))
    settings = TableSettings(
        Sample(**data["sample"]), data["budget_minutes"], data["read_views"], tuple(plugins)
    )
    return Baseline(settings, tuple(data["exclude_schemas"]), parameters)


def _frozen(data: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}
