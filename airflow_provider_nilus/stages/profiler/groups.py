"""One table's metric groups, as its plugins set them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.discovery import Plugin
from airflow_provider_nilus.model.inventory import Column, TypeFamily
from airflow_provider_nilus.model.plugin_kinds import Role
from airflow_provider_nilus.model.profiles import (
    Accuracy,
    Aggregate,
    ColumnProfile,
    Measure,
    TableProfile,
)
from airflow_provider_nilus.model.tags import LABEL_RULE, is_label
from airflow_provider_nilus.stages.plugins import (
    FAULTS,
    UnfitError,
    build,
    cause_of,
    takes_column,
)
from airflow_provider_nilus.stages.profiler.metrics import FAMILIES_OF, Measures, MetricGroup
from airflow_provider_nilus.stages.profiler.privacy import Guard

_MOST_BYTES = 10_000  # of one group's figures for one column


class Metrics:
    """False if no group is active, and then a scan is of no use."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self._units, self._failures, signature = build(plugins, Role.METRICS, _adopt)
        self._plugins = {plugin.name: plugin for plugin in plugins}
        self.guard = Guard(plugins)
        self.signature = digest(signature, self.guard.signature)

    def __bool__(self) -> bool:
        return bool(self._units or self._failures)

    @property
    def failures(self) -> dict[str, str]:
        return self.guard.failures | self._failures

    def groups_for(self, column: Column) -> Iterator[MetricGroup]:
        for name, group in self._units:
            if column.family in group.families and takes_column(self._plugins[name], column.name):
                yield group

    def figures(self, group: MetricGroup, measures: Measures) -> Mapping[str, Measure]:
        """A group sees only the aggregates that it asked for."""
        try:
            return group.figures({a: measures[a] for a in group.aggregates if a in measures})
        except FAULTS as error:
            self._failures[group.name] = f"failed on a column: {cause_of(error)}"
            return {}

    def with_earlier(self, profile: TableProfile, previous: TableProfile | None) -> TableProfile:
        """A package's group that failed keeps its figures, though they are no longer exact."""

        def kept(figures: Mapping[str, Measure]) -> dict[str, Measure]:
            return {
                name: Measure(figure.value, Accuracy.APPROXIMATE)
                for name, figure in figures.items()
                if "." in name and name.partition(".")[0] in self._failures
            }

        columns = dict(profile.columns)
        for key, old in previous.columns.items() if previous else ():
            if new := columns.get(key):
                revealing = {} if new.withheld else {**kept(old.revealing), **new.revealing}
                figures = {**kept(old.figures), **new.figures}
                columns[key] = ColumnProfile(figures, revealing, new.withheld)
        return profile._replace(columns=columns)


@dataclass(frozen=True)
class _PackageGroup:
    """What it asks for is fixed, and its figures carry its name, so it replaces no other's."""

    name: str
    families: tuple[TypeFamily, ...]
    aggregates: tuple[Aggregate, ...]
    group: MetricGroup

    def figures(self, measures: Measures) -> Mapping[str, Measure]:
        if len(measures) < len(self.aggregates):
            return {}
        figures = dict(self.group.figures(deepcopy(measures)))
        if not all(map(is_label, figures)):
            raise UnfitError(f"a figure's name must be {LABEL_RULE}")
        text = json.dumps(figures, allow_nan=False)
        if len(text) > _MOST_BYTES:
            raise UnfitError(f"a column's figures must fit in {_MOST_BYTES:,} bytes of JSON")
        return {
            f"{self.name}.{name}": Measure(value, Accuracy(accuracy))
            for name, (value, accuracy) in json.loads(text).items()
        }


def _adopt(name: str, group: MetricGroup) -> MetricGroup:
    families = tuple(map(TypeFamily, group.families))
    aggregates = tuple(dict.fromkeys(map(Aggregate, group.aggregates)))
    for aggregate in aggregates:
        if barred := [family for family in families if family not in FAMILIES_OF[aggregate]]:
            raise UnfitError(f"{aggregate} is not computed for {barred[0]} columns")
    return _PackageGroup(name, families, aggregates, group)
