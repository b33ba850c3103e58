"""Names in filters that a listing did not meet: a misspelt exclusion excludes nothing."""

from collections.abc import Collection, Iterator

from airflow_provider_nilus.model.discovery.names import ANY, NameIndex
from airflow_provider_nilus.model.discovery.resolution import Discovery
from airflow_provider_nilus.model.discovery.rules import Filter
from airflow_provider_nilus.model.wording import some


def idle_names(
    discovery: Discovery,
    databases: Collection[str],
    schemas: Collection[str],
    tables: Collection[str],
) -> Iterator[str]:
    """Of this pipeline's own rules: one that others share may be meant for their tables."""
    own = (discovery.pipeline.casefold(),)
    rules = [r for r in discovery.rules if r.filter is not Filter.NONE and r.patterns[3] == own]
    for level, (noun, names) in enumerate(
        (("table", tables), ("schema", schemas), ("database", databases))
    ):
        if not (rules and names):
            continue
        index = NameIndex([rule.patterns[level] for rule in rules])
        met = {ANY}.union(*(index.patterns_for(name.casefold()) for name in names))
        for rule in rules:
            if idle := set(rule.patterns[level]) - met:
                yield f"discovery {rule.origin} names a {noun} that was not listed: {some(idle)}"
