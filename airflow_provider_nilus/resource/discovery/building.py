"""A `discovery` section to the project's rules, with every mistake found at once."""

from collections.abc import Callable, Iterator

from airflow_provider_nilus.model.discovery import (
    Discovery,
    Filter,
    Layer,
    Origin,
    Override,
    PluginChange,
    Rule,
    Sample,
)
from airflow_provider_nilus.model.discovery.baseline import shipped
from airflow_provider_nilus.model.discovery.conflicts import Conflict, claims, conflicts
from airflow_provider_nilus.model.discovery.wording import as_text
from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.resource.discovery.plugins import PluginLists
from airflow_provider_nilus.resource.discovery.sections import (
    BaselineSection,
    DiscoverySection,
    OverrideSection,
    RuleSection,
)
from airflow_provider_nilus.resource.problems import Finding, KeyPath

_BASELINE = ("discovery", "baseline")


def rule_keys(rule: Rule) -> KeyPath:
    return "discovery", "rules", (rule.origin.rule or 0) - 1


def build_discovery(
    section: DiscoverySection, line_of: Callable[[KeyPath], int | None] = lambda _: None
) -> tuple[Discovery, list[Finding]]:
    """The rules of all pipelines. They are of use only if there is no finding."""
    findings: list[Finding] = []
    lists = PluginLists(shipped().settings.plugins, findings)
    base = section.baseline or BaselineSection()
    plugins = lists.of_baseline(base.plugins, (*_BASELINE, "plugins"))
    baseline = _override(base, plugins, lists, _BASELINE)
    rules = []
    for index, entry in enumerate(section.rules):
        keys: KeyPath = ("discovery", "rules", index)
        override = Override()
        if entry.override:
            plugins = lists.of_rule(entry.override.plugins, (*keys, "override", "plugins"))
            override = _override(entry.override, plugins, lists, (*keys, "override"))
        implied = Filter.EXCLUDE_OTHERS if entry.schemas and not entry.override else Filter.NONE
        names = entry.platform, entry.databases, entry.schemas, entry.datasets
        origin = Origin(Layer.RULE, index + 1, line_of(keys))
        rules.append(Rule(*names, entry.filter or implied, override, origin))
        findings += _misuses(entry, rules[-1].filter, keys)
    findings += map(_disagreement, conflicts(rules))
    origin = Origin(Layer.PROJECT, line=line_of(_BASELINE))
    return Discovery("", tuple(rules), baseline, base.exclude_schemas, origin), findings


def _override(
    section: OverrideSection, plugins: tuple[PluginChange, ...], lists: PluginLists, keys: KeyPath
) -> Override:
    return Override(
        Sample(section.sample.rows, section.sample.percent) if section.sample else None,
        section.budget_minutes,
        section.read_views,
        plugins,
        lists.order(section.plugin_order, (*keys, "plugin_order")),
    )


def _misuses(entry: RuleSection, chosen: Filter, keys: KeyPath) -> Iterator[Finding]:
    if chosen is not Filter.NONE and not entry.schemas:
        fix = 'add schemas: [NAME], or schemas: ["*"] for all of them'
        yield Finding((*keys, "filter"), f"{chosen} needs a schema", fix)
    if entry.override is None:
        if chosen is Filter.NONE:
            fix = "add an override, or schemas with a filter"
            yield Finding(keys, "this rule neither filters nor overrides", fix)
    elif chosen is Filter.EXCLUDE_THIS:
        what = "exclude_this takes no override, since what it names is never read"
        yield Finding((*keys, "override"), what, "remove it, or write filter: none", at_key=True)
    elif all(value in (None, ()) for value in vars(entry.override).values()):
        fix = "indent sample, budget_minutes, read_views, plugins or plugin_order under it"
        yield Finding((*keys, "override"), "the override is empty", fix, at_key=True)


def _disagreement(conflict: Conflict) -> Finding:
    earlier, later, setting = conflict
    one, other = (shown(as_text(claims(rule)[setting])) for rule in (earlier, later))
    return Finding(
        rule_keys(later),
        f"{earlier.origin} and {later.origin} are equally specific, can match the same table,"
        f" and disagree on {setting}: {one} and {other}",
        "make them agree, or narrow one of them",
    )
