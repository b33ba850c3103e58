"""Equally specific rules that disagree, found from the rules alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from airflow_provider_nilus.model.discovery.names import NameIndex, lowest
from airflow_provider_nilus.model.discovery.rules import Filter, Rule


class Conflict(NamedTuple):
    earlier: Rule
    later: Rule
    setting: str  # a key of `claims`


def claims(rule: Rule) -> dict[str, Any]:
    return rule.override.said | ({} if rule.filter is Filter.NONE else {"filter": rule.filter})


def conflicts(rules: Sequence[Rule]) -> Iterator[Conflict]:
    """For each rule, the first earlier one that it disagrees with, if there is one."""
    ties = [NameIndex([rule.patterns[level] for rule in rules]).ties() for level in range(4)]
    by_setting: dict[str, int] = defaultdict(int)
    by_value: dict[tuple[str, Any], int] = defaultdict(int)
    for place, rule in enumerate(rules):
        equals = ties[0][place] & ties[1][place] & ties[2][place] & ties[3][place]
        for setting, value in claims(rule).items():
            if rivals := equals & by_setting[setting] & ~by_value[setting, value]:
                yield Conflict(rules[lowest(rivals)], rule, setting)
                equals = 0
            by_setting[setting] |= 1 << place
            by_value[setting, value] |= 1 << place
