"""The indexed resolution against one that tries every rule on every table."""

from fnmatch import fnmatchcase
from itertools import combinations, product

from hypothesis import given, settings
from hypothesis import strategies as st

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
from airflow_provider_nilus.model.discovery.conflicts import conflicts
from airflow_provider_nilus.model.inventory import TableName

# Any two of the patterns that share a name share one of these, and one that no other is in full.
NAMES = ("ab", "Axb", "ax", "xb", "x", "abx", "abxb", "cxb", "cx")
PATTERNS = ("*", "a*", "*B", "c*", "aB*", "AB", "x", "*x*")
TABLES = [TableName(*parts) for parts in product(("ab", "x"), NAMES[:5], NAMES[:6])]
BASELINE = Override(Sample(percent=10), plugins=(PluginChange("age", False),))

lists = st.lists(st.sampled_from(PATTERNS), max_size=2).map(tuple)
rarely = st.just(()) | st.just(()) | lists
switches = st.dictionaries(st.sampled_from(["age", "email"]), st.booleans()).map(
    lambda states: tuple(PluginChange(*each) for each in states.items())
)
overrides = st.builds(
    Override,
    sample=st.sampled_from([None, Sample(rows=5), Sample(percent=25)]),
    read_views=st.none() | st.booleans(),
    plugins=switches,
)


@st.composite
def rule_lists(draw, filters=tuple(Filter)):
    rules = []
    for number in range(1, draw(st.integers(2, 6)) + 1):
        kind = draw(st.sampled_from(filters))
        override = Override() if kind is Filter.EXCLUDE_THIS else draw(overrides)
        names = draw(rarely) or ("*",), draw(rarely), draw(lists), draw(lists)
        rules.append(Rule(*names, kind, override, Origin(Layer.RULE, number)))
    return rules


def rank(patterns, name):
    fitting = [p for p in patterns or ["*"] if fnmatchcase(name.lower(), p.lower())]
    return max((len(p.replace("*", "")) if "*" in p else 99 for p in fitting), default=None)


def levels(rule):
    return rule.datasets, rule.schemas, rule.databases, rule.platforms


def ranks(rule, table):
    return tuple(map(rank, levels(rule), (*reversed(table), "ab")))


def is_kept(rules, table):
    ranked = [(ranks(rule, table), rule) for rule in rules]
    if any(None not in at for at, rule in ranked if rule.filter is Filter.EXCLUDE_THIS):
        return False
    for tier in {at[3] for at, rule in ranked if rule.filter is Filter.EXCLUDE_OTHERS} - {None}:
        here = [
            (at, rule)
            for at, rule in ranked
            if rule.filter is Filter.EXCLUDE_OTHERS and at[3] == tier and None not in at[1:]
        ]
        naming = [(at, rule) for at, rule in here if "*" not in (rule.datasets or "*")]
        if all(at[0] is None for at, _ in naming or here):
            return False
    return True


def most_specific(rules, table, setting):
    saying = [r for r in rules if getattr(r.override, setting) not in (None, ())]
    saying = [rule for rule in saying if None not in ranks(rule, table)]
    best = max((ranks(rule, table) for rule in saying), default=None)
    return [rule for rule in saying if ranks(rule, table) == best]


def disagree(one, other):
    def said(rule):
        kind = None if rule.filter is Filter.NONE else rule.filter
        plugins = {change.name: change.active for change in rule.override.plugins}
        whole = rule.override.sample, rule.override.read_views
        return kind, *whole, plugins.get("age"), plugins.get("email")

    tied = all(
        any(rank(a, name) == rank(b, name) is not None for name in NAMES)
        for a, b in zip(levels(one), levels(other), strict=True)
    )
    pairs = zip(said(one), said(other), strict=True)
    return tied and any(a != b and None not in (a, b) for a, b in pairs)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(rule_lists())
def test_filters_keep_what_the_definition_keeps(rules):
    discovery = Discovery("", tuple(rules)).for_pipeline("AB")
    for table in TABLES:
        assert discovery.keeps(table) == is_kept(rules, table)
        if discovery.keeps(table):
            assert discovery.keeps_schema(*table[:2]) and discovery.keeps_database(table.database)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(rule_lists([Filter.NONE]))
def test_the_most_specific_rule_wins_in_any_order(drawn):
    rules = []
    for rule in drawn:
        if not any(conflicts([*rules, rule])):
            rules.append(rule)
    forward, backward = (
        Discovery("", tuple(each), BASELINE).for_pipeline("AB") for each in (rules, rules[::-1])
    )
    for table in TABLES:
        found = forward.settings_for(table)
        assert found == backward.settings_for(table)
        for setting, default in ("sample", BASELINE.sample), ("read_views", False):
            winners = most_specific(rules, table, setting)
            values = {getattr(rule.override, setting) for rule in winners} or {default}
            assert values == {getattr(found, setting)}
            assert found.origin(setting).rule in ([r.origin.rule for r in winners] or [None])
        states = {"age": False, "email": True}
        for rule in most_specific(rules, table, "plugins"):
            states |= {change.name: change.active for change in rule.override.plugins}
        assert states == {p.name: p.active for p in found.plugins if p.name in states}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(rule_lists())
def test_conflicts_are_the_pairs_that_tie_on_some_name_and_disagree(rules):
    expected = {
        later.origin for earlier, later in combinations(rules, 2) if disagree(earlier, later)
    }
    assert {conflict.later.origin for conflict in conflicts(rules)} == expected
