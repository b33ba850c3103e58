"""From a table's plugins to the units that do their work. One that fails costs only itself."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from pydantic import TypeAdapter, ValidationError

from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.discovery import Plugin
from airflow_provider_nilus.model.patterns import searcher
from airflow_provider_nilus.model.plugin_kinds import COLUMN_CHOICE, Kind, Role, kind_of, own_params
from airflow_provider_nilus.model.report import Report

# A package's code may even try to end the process.
FAULTS = (Exception, SystemExit)

# Checks what a package's factory made, and returns what stands for it.
Adopt = Callable[[str, Any], Any]


class UnfitError(Exception):
    """A plugin does not keep to its interface. The message is ours, so it holds no value."""


class Built(NamedTuple):
    units: tuple[tuple[str, Any], ...]  # by the plugin's name, in order
    failures: dict[str, str]  # causes, by the plugin's name
    signature: str  # differs when the plugins, their order or their parameters do


def build(plugins: Iterable[Plugin], role: Role, adopt: Adopt | None = None) -> Built:
    """The active plugins of one role. What is made is kept; what fails is tried again."""
    units, failures, keys = [], {}, []
    for plugin, kind in of_role(plugins, role):
        if plugin.active:
            keys.append(_key(plugin, kind, adopt))
            try:
                units.append((plugin.name, _make(plugin, kind, adopt)))
            except FAULTS as error:
                failures[plugin.name] = f"could not be loaded: {cause_of(error)}"
    return Built(tuple(units), failures, digest(keys))


def of_role(plugins: Iterable[Plugin], role: Role) -> list[tuple[Plugin, Kind]]:
    kinds = ((plugin, kind_of(plugin.uses)) for plugin in plugins)
    return [(plugin, kind) for plugin, kind in kinds if kind and kind.role is role]


def _key(plugin: Plugin, kind: Kind, _adopt: Adopt | None) -> str:
    version = kind.about if kind.is_from_package else ""
    return repr((plugin.name, plugin.uses, version, sorted(plugin.params.items())))


@cached(LRUCache(4096), key=_key, lock=Lock())
def _make(plugin: Plugin, kind: Kind, adopt: Adopt | None) -> Any:
    factory, params = kind.load(), own_params(plugin.params)
    if not kind.is_from_package:
        return factory(plugin.name, **params)
    for key in plugin.params.keys() & COLUMN_CHOICE:
        try:
            searcher(plugin.params[key])
        except ValueError as error:
            raise UnfitError(f"{key} {error}") from None
    unit = factory(plugin.name, **_typed(factory, plugin.name, params))
    return adopt(plugin.name, unit) if adopt else unit


def _typed(factory: Callable[..., Any], name: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """The project file has text, and the factory's annotations say what to make of it."""
    signature = inspect.signature(factory, eval_str=True)
    try:
        signature.bind(name, **params)
    except TypeError as error:
        raise UnfitError(f"{error}; correct its params") from None
    typed = dict(params)
    for key in params.keys() & signature.parameters.keys():
        if (annotation := signature.parameters[key].annotation) is not signature.empty:
            try:
                typed[key] = TypeAdapter(annotation).validate_python(params[key])
            except ValidationError as error:
                raise UnfitError(f"{key}: {error.errors()[0]['msg']}") from None
    return typed


def takes_column(plugin: Plugin, column: str) -> bool:
    only, skip = map(plugin.params.get, COLUMN_CHOICE)
    if only and not searcher(only, any_case=True)(column):
        return False
    return not (skip and searcher(skip, any_case=True)(column))


def cause_of(error: BaseException) -> str:
    """A plugin's own message may quote a value, so only the kind of error is told."""
    if isinstance(error, UnfitError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"the module {error.name} is not installed"
    return type(error).__name__


def report_failures(report: Report, failures: Mapping[str, str]) -> None:
    """Each plugin is named once a run, however many tables it failed on."""
    for name, cause in failures.items():
        if name not in report.failed_plugins:
            report.failed_plugins.add(name)
            report.fail(f"plugin {name}", f"{cause}; the next run tries it again")
