"""A rule, and the differences that it or the project's baseline makes."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from airflow_provider_nilus.model.discovery.names import ANY, folded
from airflow_provider_nilus.model.discovery.settings import Origin, Plugin, Sample, TableSettings

WHOLE_SETTINGS = ("sample", "budget_minutes", "read_views", "plugin_order")


class Filter(StrEnum):
    EXCLUDE_OTHERS = "exclude_others"
    EXCLUDE_THIS = "exclude_this"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class PluginChange:
    name: str
    active: bool | None = None
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)
    uses: str | None = None  # only where the project's baseline adds a plugin
    defaults: Mapping[str, Any] = field(default_factory=dict, hash=False)  # of an added plugin


@dataclass(frozen=True)
class Override:
    """What is None or empty stays as it was."""

    sample: Sample | None = None
    budget_minutes: int | None = None
    read_views: bool | None = None
    plugins: tuple[PluginChange, ...] = ()
    plugin_order: tuple[str, ...] | None = None  # these go first; the rest keep their order

    @cached_property
    def said(self) -> dict[str, Any]:
        """Each value that it sets, under its key in `TableSettings.origins`."""
        said = {key: getattr(self, key) for key in WHOLE_SETTINGS}
        for change in self.plugins:
            said[f"plugins.{change.name}.active"] = change.active
            said |= {f"plugins.{change.name}.params.{k}": v for k, v in change.params.items()}
        return {key: value for key, value in said.items() if value is not None}

    def only(self, settings: Set[str]) -> "Override":
        """The part that sets these keys of `said`. Its plugins stay or go together."""
        if len(settings) == len(self.said):
            return self
        whole = {key: self.said[key] for key in WHOLE_SETTINGS if key in settings}
        return Override(**whole, plugins=self.plugins if len(whole) < len(settings) else ())

    def applied_to(self, settings: TableSettings, origin: Origin) -> TableSettings:
        return TableSettings(
            self.sample or settings.sample,
            self.budget_minutes or settings.budget_minutes,
            settings.read_views if self.read_views is None else self.read_views,
            self._plugins(settings.plugins),
            {**settings.origins, **dict.fromkeys(self.said, origin)},
        )

    def _plugins(self, plugins: tuple[Plugin, ...]) -> tuple[Plugin, ...]:
        if not self.plugins and not self.plugin_order:
            return plugins
        by_name = {plugin.name: plugin for plugin in plugins}
        for change in self.plugins:
            if change.uses:
                by_name[change.name] = Plugin(change.name, change.uses, params=change.defaults)
            old = by_name[change.name]
            active = old.active if change.active is None else change.active
            by_name[old.name] = replace(old, active=active, params={**old.params, **change.params})
        first = [by_name.pop(name) for name in self.plugin_order or ()]
        return (*first, *by_name.values())


@dataclass(frozen=True)
class Rule:
    """Names are as they were written. An empty list means any."""

    platforms: tuple[str, ...] = (ANY,)
    databases: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    filter: Filter = Filter.NONE
    override: Override = Override()
    origin: Origin = field(default=Origin(), compare=False)

    @cached_property
    def patterns(self) -> tuple[tuple[str, ...], ...]:
        """For datasets, schemas, databases and platforms: the order in which they count."""
        return tuple(map(folded, (self.datasets, self.schemas, self.databases, self.platforms)))

    @property
    def target(self) -> str:
        """
        >>> Rule(schemas=("HR", "MAIN"), datasets=("NOTES",)).target
        '*.{HR, MAIN}.NOTES'
        """
        return ".".join(map(_listed, (self.databases, self.schemas, self.datasets)))


def _listed(names: Iterable[str]) -> str:
    first, *others = list(names) or [ANY]
    return f"{{{', '.join([first, *others])}}}" if others else first
