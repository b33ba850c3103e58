"""Where the catalog is published, and under which names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from airflow_provider_nilus.model.secrets import secrets_in

DEFAULT_SECONDS = 120


class EventKind(StrEnum):
    DATASET = "dataset"
    TASK = "task"  # a job that is an Airflow task
    JOB = "job"  # stands in for whatever builds a table that no known task writes


@dataclass(frozen=True, slots=True)
class Namespaces:
    tasks: str = "default"
    sources: Mapping[str, str] = field(default_factory=dict)  # by the source's name, or `#id`


@dataclass(frozen=True, slots=True, repr=False)
class Publishing:
    transport: Mapping[str, Any]  # as the OpenLineage client takes it; never print it
    namespaces: Namespaces = field(default_factory=Namespaces)
    seconds: float = DEFAULT_SECONDS  # that one stage may spend on sending

    @property
    def secrets(self) -> frozenset[str]:
        # Any header may be the one that logs in, whatever it is called.
        return frozenset([*secrets_in(self.transport), *_headers(self.transport)])


def _headers(setting: object) -> list[str]:
    if isinstance(setting, Mapping):
        own = secrets_in(setting.get("custom_headers"), secret=True)
        return [*own, *_headers(list(setting.values()))]
    return [h for inner in setting for h in _headers(inner)] if isinstance(setting, list) else []
