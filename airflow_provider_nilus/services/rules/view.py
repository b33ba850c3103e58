"""What the rules page shows of a valid project."""

from dataclasses import dataclass, replace
from typing import Any

from airflow_provider_nilus.model.discovery import (
    Discovery,
    Filter,
    Override,
    Plugin,
    PluginChange,
    Rule,
    Sample,
    TableSettings,
)
from airflow_provider_nilus.model.discovery.baseline import shipped
from airflow_provider_nilus.model.discovery.wording import as_text
from airflow_provider_nilus.model.errors import RefusedError
from airflow_provider_nilus.model.plugin_kinds import Param, kind_names, kind_of

_SETTINGS = {
    "sample": ("Sample", "Rows, a share, or a share capped by rows."),
    "budget_minutes": ("Time budget", "Minutes until the profiler and classification stop."),
    "read_views": ("Read views", "Profile and sample views and external tables too."),
    "exclude_schemas": ("Excluded schemas", "Regular expressions. No pipeline reads these."),
}
_TYPES = {Sample: "sample", bool: "boolean", int: "integer", tuple: "words"}


@dataclass(frozen=True)
class RuleTarget:
    """What a rule applies to. An empty list means any."""

    platform: tuple[str, ...] = ()
    databases: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    filter: Filter = Filter.EXCLUDE_OTHERS


@dataclass(frozen=True)
class ListedRule:
    number: int
    line: int | None
    target: RuleTarget
    overrides: list[str]


@dataclass(frozen=True)
class RuleSetting:
    key: str  # what an edit calls it
    label: str
    about: str
    type: str
    value: Any
    inherited: str
    is_overridden: bool
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class RulePlugin:
    name: str
    uses: str
    role: str
    about: str
    is_built_in: bool
    is_overridden: bool
    takes_any_param: bool  # a package's, whose parameters are known only once it is imported
    active: RuleSetting
    params: list[RuleSetting]


@dataclass(frozen=True)
class RuleSettings:
    """Those of the baseline or of one rule."""

    settings: list[RuleSetting]
    plugins: list[RulePlugin]
    is_reordered: bool
    is_overridden: bool


@dataclass(frozen=True)
class PluginKind:
    """What a new plugin can use."""

    name: str
    about: str
    needs_one_of: list[RuleSetting]


def target_of(rule: Rule) -> RuleTarget:
    return RuleTarget(rule.platforms, rule.databases, rule.schemas, rule.datasets, rule.filter)


def listed_rules(discovery: Discovery) -> list[ListedRule]:
    return [
        ListedRule(number, rule.origin.line, target_of(rule), _overridden(rule.override))
        for number, rule in enumerate(discovery.rules, 1)
    ]


def baseline_changes(discovery: Discovery) -> list[str]:
    return _overridden(discovery.baseline) + ["excluded schemas"] * bool(discovery.exclude_schemas)


def override_of(discovery: Discovery, rule: int | None) -> Override:
    """The number after the last rule's stands for a rule that is yet to be added."""
    if rule is None:
        return discovery.baseline
    if rule > len(discovery.rules) + 1:
        raise RefusedError(f"there is no rule {rule}")
    return discovery.rules[rule - 1].override if rule <= len(discovery.rules) else Override()


def inherited_by(discovery: Discovery, rule: int | None) -> TableSettings:
    """What holds where the baseline, or a rule, says nothing."""
    if rule is not None:
        return discovery.baseline_settings
    added = [replace(c, active=True, params={}) for c in discovery.baseline.plugins if c.uses]
    return Override(plugins=tuple(added)).applied_to(shipped().settings, discovery.origin)


def values_of(settings: TableSettings) -> dict[str, Any]:
    """Under the keys of `Override.said`."""
    plugins = tuple(PluginChange(p.name, p.active, p.params) for p in settings.plugins)
    return Override(settings.sample, settings.budget_minutes, settings.read_views, plugins).said


def settings_of(discovery: Discovery, rule: int | None) -> RuleSettings:
    override, before = override_of(discovery, rule), inherited_by(discovery, rule)
    inherited, said = values_of(before), dict(override.said)
    if rule is None:
        inherited["exclude_schemas"] = ()
        said |= {"exclude_schemas": discovery.exclude_schemas} if discovery.exclude_schemas else {}
        # An added plugin is active unless it says otherwise.
        added = {f"plugins.{each.name}.active" for each in override.plugins if each.uses}
        said = {key: value for key, value in said.items() if not (key in added and value)}
    shown = _Shown(inherited, said)
    return RuleSettings(
        [shown.setting(key, *texts) for key, texts in _SETTINGS.items() if key in inherited],
        list(map(shown.plugin, override.applied_to(before, discovery.origin).plugins)),
        "plugin_order" in said,
        bool(said or override.plugins),
    )


def plugin_kinds() -> list[PluginKind]:
    """Those that the baseline does not list. The others are duplicated."""
    kinds = [kind for kind in map(kind_of, kind_names()) if kind and not kind.listed]
    return [
        PluginKind(
            kind.name,
            kind.about,
            [
                RuleSetting(name, name, param.about, param.type, param.default, "", False)
                for name, param in (kind.params or {}).items()
                if name in kind.needs_one_of
            ],
        )
        for kind in kinds
    ]


def _overridden(override: Override) -> list[str]:
    labels = [label.lower() for key, (label, _) in _SETTINGS.items() if key in override.said]
    order = ["plugin order"] * bool(override.plugin_order)
    return labels + [change.name for change in override.plugins] + order


@dataclass(frozen=True)
class _Shown:
    inherited: dict[str, Any]
    said: dict[str, Any]

    def setting(self, key: str, label: str, about: str) -> RuleSetting:
        inherited = self.inherited.get(key, "")
        value = self.said.get(key, inherited)
        return RuleSetting(
            *(key, label, about, _TYPES.get(type(value), "text")),
            value._asdict() if isinstance(value, Sample) else value,
            _in_words(inherited),
            key in self.said,
        )

    def plugin(self, plugin: Plugin) -> RulePlugin:
        kind, prefix = kind_of(plugin.uses), f"plugins.{plugin.name}"
        assert kind, "a valid project's plugins are all of a known kind"
        active = self.setting(f"{prefix}.active", "Active", "")
        params = [
            self._param(f"{prefix}.params.{name}", name, (kind.params or {}).get(name))
            for name in plugin.params
        ]
        return RulePlugin(
            *(plugin.name, plugin.uses, kind.role, kind.about),
            any(each.name == plugin.name for each in shipped().settings.plugins),
            any(each.is_overridden for each in (active, *params)),
            *(kind.is_from_package, active, params),
        )

    def _param(self, key: str, name: str, param: Param | None) -> RuleSetting:
        if param is None:
            return self.setting(key, name, "")
        return replace(self.setting(key, name, param.about), type=param.type, choices=param.choices)


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "empty" if value in ("", ()) else as_text(value)
